import csv
import io
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meshflock.core.errors import InputError
from meshflock.scenario.readers import read_formation

quick = settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize(
    "text",
    [
        "id,x,y,z\n007,1.5,-2,30\nno,1250,0.25,31\n",
        "\ufeffid,x,y,z\r\n007,1.5,-2,30\r\nno,1250,0.25,31",
        "id,x,y,z\r007,1.5,-2,30\rno,1250,0.25,31\r",
        "sep=;\nid;x;y;z\n007;1,5;-2;30\nno;1250;0,25;31\n",
        "id\tx\ty\tz\n007\t1,5\t-2\t30\nno\t1250\t0,25\t31\n",
        'id,x,y,z\n007,"1,5",-2,30\nno,1250,"0,25",31\n',
        '"North" ridge; day 2\n\nid,x,y,z\n\n007,1.5,-2,30\n,,,\n# spare\nno,1250,0.25,31\n\n',
        'Z [m],Note,X (m),UAV,"Y\n(metres)",ID,x_error\n30,"a, b",1.5,,-2,007,9\n31,,1250,,0.25,no\n',
        "# id, x_m, y_m, z_m\n 007 , +1.5 ,\N{MINUS SIGN}2, 3e1,\nno, 1250., .25, 31,\n",
        "id,x,y,z\n,(m),(m),(m)\n007,1.5,-2,30\nno,1250,0.25,31\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(write, text):
    formation = read_formation(write("f.csv", text))
    assert formation.ids == ("007", "no")
    assert formation.positions.tolist() == [[1.5, -2, 30], [1250, 0.25, 31]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the header lacks id, x, y, z"),
        ("Title\nid;x;y\n1;2;3", "line 2: the header lacks z"),
        ("id,x,y,z\n", "lists no positions"),
        ("id,x,y,z (ft)\n1,0,0,0", r"line 1, column z \(ft\): .* metres"),
        ("id,x,X (m),y,z\n1,0,0,0,0", "columns 2 and 3 could both be x"),
        ("id,x,y,z\n1,0,0,0\n\n1,9,9,9", r"line 4, column id: the id '1' is repeated \(first at line 2"),
        ("id,x,y,z\n,0,0,0", "line 2, column id: the id is empty"),
        (f"id,x,y,z\n{'a' * 65},0,0,0", "line 2, column id: .* 64 printable"),
        ("id,x,y,z\na\x1b,0,0,0", "line 2, column id: .* 64 printable"),
        ("id,x,y,z\n1,0,nan,0", "line 2, column y: 'nan' is not a number"),
        ("id,x,y,z\n1,1_0,0,0", "line 2, column x: '1_0' is not a number"),
        ("id,x,y,z\n1,0,0", "line 2, column z: the value is missing"),
        ("id,x,y,z\n1,1e999,0,0", "line 2, column x: inf is beyond"),
        ("id,x,y,z\n1,0,5262000,0", "line 2, column y: .* beyond 1,000,000 m"),
        ("id,x,y,z\n1,0,5,2,5,30", "line 2: the row has more cells"),
        ('id,x,y,z,note\n1,0,0,0,"open\n2,9,9,9,', "line 2: .* quote"),
        ("id;x;y;z\n1;1.250;0,5;2,5", "line 2, column x: .* both points and commas"),
        ("id;x;y;z\n1;1.250;0;2", "line 2, column x: .* Write 1,250 or 1250"),
        ("id\tx\ty\tz\n1\t1,250\t0\t2", "line 2, column x: .* Write 1.250 or 1250"),
        ("id,x,y,z\n1,1,1,1\n2,9,9,9\nTotal,10,10,10", "line 4, column id: 'Total' looks like a summary"),
        pytest.param("\n" * 100_001, "more than 100,000 lines", id="long"),
        pytest.param("id,x,y,z" + ",a" * 50_000, "over 100,000 characters", id="wide"),
        ("id,x,y,z\né,0,0,0".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_wrong_or_ambiguous_table_is_refused_with_the_place(write, text, message):
    with pytest.raises(InputError, match=rf"f\.csv.*{message}"):
        read_formation(write("f.csv", text))


def test_the_limit_on_rows_is_exact(write):
    text = "id,x,y,z\n" + "".join(f"{k},{k},0,0\n" for k in range(10_000))
    assert len(read_formation(write("f.csv", text))) == 10_000
    with pytest.raises(InputError, match="more than 10,000"):
        read_formation(write("f.csv", text + "more,0,0,0\n"))


def test_what_is_not_a_small_plain_file_is_refused(tmp_path, write):
    with pytest.raises(InputError, match=r"absent\.csv cannot be read: No such file"):
        read_formation(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_formation(tmp_path)
    with pytest.raises(InputError, match="the limit is 10,000,000"):
        read_formation(write("f.csv", bytes(10_000_001)))


def test_reading_a_table_needs_neither_pydantic_nor_yaml(write):
    code = (
        "import sys; sys.modules.update(pydantic=None, yaml=None); "
        "from meshflock.scenario.readers import read_formation; print(*read_formation(sys.argv[1]).ids)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, write("f.csv", "id,x,y,z\na,0,0,0")]) == b"a\n"


ids = st.text(min_size=1, max_size=64).filter(lambda name: name.isprintable() and name == name.strip())
coordinates = st.floats(-1e6, 1e6)


@quick
@given(
    st.dictionaries(ids, st.lists(coordinates, min_size=3, max_size=3), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.permutations(["id", "x", "y", "z"]),
)
def test_what_a_spreadsheet_writes_is_read_back_exactly(write, points, delimiter, columns):
    text = io.StringIO()
    table = csv.DictWriter(text, columns, delimiter=delimiter)
    table.writeheader()
    for name, position in points.items():
        numbers = [repr(value).replace(".", "," if delimiter == ";" else ".") for value in position]
        table.writerow(dict(zip(["id", "x", "y", "z"], [name, *numbers], strict=True)))
    formation = read_formation(write("f.csv", text.getvalue()))
    assert formation.ids == tuple(points)
    assert formation.positions.tolist() == list(points.values())


@quick
@given(st.lists(st.sampled_from([*',;\t\n"#.-e10 \0', "1,2,3,4\n", "a,1.5,0,0\n", "nan", "1e9"]), max_size=12))
def test_any_rows_give_valid_points_or_an_error_that_names_the_file(write, pieces):
    try:
        formation = read_formation(write("f.csv", "id,x,y,z\n" + "".join(pieces)))
        valid = len(set(formation.ids)) == len(formation.positions) and abs(formation.positions).max() <= 1e6
    except InputError as error:
        valid = "f.csv" in str(error)
    assert valid
