import datetime
import zipfile

import pytest
from openpyxl import Workbook

from meshflock.core.errors import InputError
from meshflock.scenario.readers import read_formation

HEADER = "id", "x", "y", "z"


@pytest.fixture
def save(tmp_path):
    def save(change=lambda _: None, xml=lambda text: text, **sheets):
        book = Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        change(book)
        book.save(tmp_path / "first.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "first.xlsx") as first,
            zipfile.ZipFile(tmp_path / "f.xlsx", "w", zipfile.ZIP_DEFLATED) as second,
        ):
            for name in first.namelist():
                text = first.read(name).decode()
                second.writestr(name, xml(text) if "worksheets/" in name else text)
        return tmp_path / "f.xlsx"

    return save


@pytest.mark.parametrize(
    ("shown", "height_m"),
    [
        (r"0\ \f\t", 30.48),
        ('0.0" feet";-0.0" feet"', 30.48),
        (r"0\'", 30.48),
        ("#,##0_);(#,##0)", 100),
        ("0.0E+00", 100),
    ],
)
def test_a_numbers_format_gives_its_unit(save, shown, height_m):
    path = save(lambda book: setattr(book["A"]["D2"], "number_format", shown), A=[HEADER, (1, 0, 0, 100)])
    assert read_formation(path).positions[0, 2] == height_m


def test_a_format_with_an_unknown_unit_is_refused(save):
    with pytest.raises(InputError, match="'100 yd' is not a number"):
        read_formation(
            save(lambda book: setattr(book["A"]["D2"], "number_format", '0" yd"'), A=[HEADER, (1, 0, 0, 100)])
        )


def test_a_workbook_reads_as_the_spreadsheet_shows_it(save):
    def dress(book):
        sheet = book["Fleet"]
        sheet.merge_cells("B1:E1")
        sheet["B5"].number_format, sheet["E4"].number_format = "000", '0.0" ft"'
        sheet["A1048576"].number_format = "0"
        book["Old"].sheet_state = "hidden"

    def as_excel_saves(text):
        text = text.replace("<f>C4*2</f><v></v>", "<f>C4*2</f><v>2.25</v>").replace("<v>12</v>", "<v>12.0</v>")
        return text.replace("<f>C4*2</f><v />", "<f>C4*2</f><v>2.25</v>").replace("A1:E1048576", "A1")

    rows = [["Ridge, day 2"], [], ["ID", "X (m)", "Y (m)", "Z"], [12, 1.125, "2,5", 100], [7, "=C4*2", " 3 ", 30]]
    path = save(dress, as_excel_saves, Notes=[["none"]], Fleet=[[None, *row] for row in rows], Old=[HEADER])
    formation = read_formation(path)
    assert formation.ids == ("12", "007")
    assert formation.positions.tolist() == [[1.125, 2.5, 30.48], [2.25, 3, 30]]


def test_one_of_several_tables_must_be_named(save):
    path = save(UAVs=[HEADER, ["a", 0, 0, 9]], Devices=[HEADER, ["d", 0, 0, 0]])
    with pytest.raises(InputError, match=r"the sheets 'UAVs', 'Devices'. Name one, as in 'f\.xlsx#UAVs'"):
        read_formation(path)
    assert read_formation(f"{path}#Devices").ids == ("d",)
    with pytest.raises(InputError, match=r"no sheet 'Device'\. Did you mean 'Devices'"):
        read_formation(f"{path}#Device")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["=1", "=2", "=3", "=4"], "id: the formula has no saved result"),
        (["a", "#REF!", 0, 0], "x: the cell shows the error #REF!"),
        ([datetime.date(2024, 1, 2), 0, 0, 0], "id: the spreadsheet made a date"),
        (["a", "1,250", 0, 0], "x: 1,250 could have a decimal mark or a thousands separator"),
        (["a", 0, True, 0], "y: 'TRUE' is not a number"),
    ],
)
def test_a_cell_with_no_sure_value_is_refused(save, row, message):
    with pytest.raises(InputError, match=rf"f\.xlsx, sheet 'A', row 3, column {message}"):
        read_formation(save(A=[HEADER, ["first", 1, 2, 3], row]))


def test_what_is_not_a_small_sound_workbook_is_refused(save, write):
    with pytest.raises(InputError, match=r"unpacks to .* the limit is 25,000,000"):
        read_formation(save(xml=lambda text: text + " " * 25_000_000, A=[HEADER]))
    with pytest.raises(InputError, match="is damaged"):
        read_formation(save(xml=lambda text: text[:-40], A=[HEADER]))
    with pytest.raises(InputError, match="not an xlsx workbook"):
        read_formation(write("text.xlsx", "id,x,y,z"))
    with pytest.raises(InputError, match="Save it as xlsx or CSV"):
        read_formation(write("f.ods", b"PK"))
