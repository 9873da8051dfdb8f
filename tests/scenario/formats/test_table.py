import csv
import io
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meshflock.core.errors import InputError
from meshflock.scenario.readers import read_file, read_formation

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
        'id,x,y,z\n007,1.5,-2,30\nno,"1,250.00",0.25,31\n',
        "id;x;y;z\n007;1,5;-2;30\nno;1.250,00;0,25;31\n",
        "id;x;y;z\n007;1,5;-2;30\nno;1\N{NO-BREAK SPACE}250;0,25;31\n",
        "id,x,y,z\n,-,-,-\n007,1.5,-2,30\nno,1250,0.25,31\n",
        "id,x,y,z\nunit,km,[cm],\n007,0.0015,-200,30\nno,1.25,25,31\n",
        "Drone ID,East [mm],PosY,Height (m AGL),name\n007,1500,-2,30,a\nno,1250000,0.25,31 m,b\n",
        "id,x,y,z,units\n007,1500,-2000,30000,mm\nno,1250,0.25,31,Metres\n",
        "id,x,y,z,alt_unit,speed unit,frame\n007,1.5,-2,3000,cm,km,ENU\nno,1250,0.25,31,m,mph,map\n",
        "id,x,y,z,Enabled\n,m,m,m,\n007,1.5,-2,30,TRUE\nspare,,,,no\nno,1250,0.25,31,1\n",
        "colour,id,x,y,z,heading,unit,frame,type,status,notes\n"
        "#ff0000,007,1.5,-2,30,S,Alpha,X500,ABS,off,20 ft mast\n"
        "red,no,1250,0.25,31,W,2,quad,M,disabled,by the sea\n",
        "Ned's sea trial\nSite altitude 488 m AMSL\nid,x,y,z\n007,1.5,-2,30\nno,1250,0.25,31\n# wet feet",
        "Altitude test at sea level, Delft (NED)\n# as in Miles City\nid,x,y,z\n007,1.5,-2,30\nno,1250,0.25,31\n",
        "Converted from the NED frame\nid,east,north,up\n007,1.5,-2,30\nno,1250,0.25,31\n",
        '"","x","y","z"\n"007",1.5,-2,30\n"no",1250,0.25,31\n',
        "#,x,y,z\n007,1.5,-2,30\nno,1250,0.25,31\n",
        ",id,x,y,z\n0,007,1.5,-2,30\n1,no,1250,0.25,31\n",
        "ID,Position,,\n,X,Y,Z\n007,1.5,-2,30\nno,1250,0.25,31\n",
        "id,lat,lon,x,y,z (ft),z,height\n007,1,1,1.5,-2,9,30,9\nno,2,2,1250,0.25,9,31,9\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(write, text):
    formation = read_formation(write("f.csv", text))
    assert formation.ids == ("007", "no")
    assert formation.positions.tolist() == [[1.5, -2, 30], [1250, 0.25, 31]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("1,0,0,30", "line 1: the header lacks id, x, y, z"),
        ("```\nid,x,y,z", "line 1: this is a Markdown code fence"),
        ('id,x,y,z\n1,"1,250.5","1,600",0', "line 2, column .: .* both points and commas"),
        ("Title\nid;x;y\n1;2;3", "line 2: the header lacks z"),
        ("id,x,y,z\n", "lists no positions"),
        ("id,x,y,z (yd)\n1,0,0,0", r"line 1, column z \(yd\): .* metres, feet"),
        ("id,x,X (m),y,z\n1,0,0,0,0", "columns 2 and 3 could both be x"),
        ("id,x,y,z\n1,0,0,0\n\n1,9,9,9", r"line 4, column id: the id '1' is repeated \(first at line 2"),
        ("id,x,y,z\n,0,0,0", "line 2, column id: the id is empty"),
        (f"id,x,y,z\n{'a' * 65},0,0,0", "line 2, column id: .* 64 printable"),
        (f"id,x,y,z\n{chr(0x1F681) * 51},0,0,0", "line 2, column id: .* over 200 bytes"),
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
        ("id,x (in),y,z\n1,0,0,0", r"column x \(in\): this is not plain x"),
        ("id,x (north),y (east),z\n1,0,0,0", r"column x \(north\): this is not plain x"),
        ("id,x,y,z (m)\n,m,m,ft\n1,0,0,0", r"line 2, column z \(m\): this is not plain z"),
        ("id,x,y,z\n,m,m,yards\n1,0,0,0", "line 2, column z: this is not plain z"),
        ("id,x,y,z (m)\n1,0,0,9 ft", "line 2, .* in ft, but its column is in m"),
        ("id,x,y,z\n1,-,-,-\n2,0,0,0", "line 2, column x: '-' is not a number"),
        ("All in feet\nid,x,y,z\n1,0,0,0", "line 1: this speaks of feet"),
        ("id,x,y,alt AMSL\n1,0,0,500", "not above sea level"),
        ("X,Y,Z,id\n8.5456,47.3977,30,a\n8.5466,47.3977,30,b", "line 1: .* look like degrees"),
        ("id,lat,lon\n1,47,8", "line 1: the header lacks z"),
        ("id,lat,lon (S),height\n1,47,8,0", "this is not plain lon in degrees"),
        ("id,lat,lon (W),height\n1,47,-8,0", "'-8 W' is not degrees"),
        ("id,lat,NS,lon,height\n1,-47,N,8,0", "'-47 N' is not degrees"),
        ("id,lat,,lon,height\n1,47,S,8,0", "line 2, column 3: S may be a hemisphere"),
        ("id,x,y,z\n1,0,0,0\n#2,9,9,9", "line 3, column id: only some .* Delete the row, or rename it"),
        (",id,x,y,z\n0,a,0,0,0\n# 1,b,9,9,9", "line 3, column id: only some rows start with '#'"),
        (",tag,x,y,z\n0,a,0,0,0", "the header lacks id"),
        ("id,x,y,z\n1,1,1,1\nSumme,1,1,1", "looks like a summary"),
        ("id,x,y,z,unit\n1,0,0,0,yd", "line 2, column unit: .* reads 'x yd'"),
        ("id,x,y,z (m),units\n1,0,0,0,ft", "line 2, column units: this is not plain z"),
        ("id,x,y,z,units\n1,0,0,0,US survey feet", "line 2, column units: this is not plain x"),
        ("id,x,y,z,units\n1,0,0,0,ft\n2,9,9,9,", "line 3, column x: only some rows give a unit"),
        ("id,x,y,z,Einheit\n1,0,0,0,ft", "line 2, column Einheit: this is not plain x"),
        ("id,x,y,z,frame\n1,0,0,0,local_ned", "line 2, column frame: this is not plain z"),
        ("id,x,y,z,datum\n1,0,0,0,AMSL", "line 2, column datum: .* not above sea level"),
        ("id,lat,lon,alt,alt_ref\n1,47,8,0,terrain", "line 2, column alt_ref: this is not plain z"),
        ("id,x,y,z,enabled\n1,0,0,0,maybe", "'maybe' is not true or false"),
        ("id,x,y,z,enabled\n1,0,0,0,0", "no row is enabled"),
        ('id,x ("),y,z\n1,0,0,0', "this is not plain x"),
        ("id,x',y,z\n1,0,0,0", "this is not plain x"),
        ("id,x,y,z\n1,0,0,0\n# All values in feet", "line 3: this speaks of feet"),
        ("Positions in NED\nid,x,y,z\n1,0,0,0", "line 1: this speaks of another frame"),
        ("# frame: NED\nid,x,y,z\n1,0,0,0", "line 1: this speaks of another frame"),
        ("Heights of day two, over sea level\nid,lat,lon,alt\n1,47,8,9", "line 1: .* heights and sea level"),
        ("id,lat,lon,height (HAE)\n1,47,8,0", "this is not plain z"),
        ("id,lat,lon,height\n1,8 E,47 N,0", "line 2, column lat: '8 E' is not degrees N or S"),
        ("id,lat,lon,height\n1,-8 S,47,0", "line 2, column lat: '-8 S' is not degrees"),
        ("id,lat,lon,height\n1,8°61',47,0", "line 2, column lat: .* is not degrees"),
        ("id,lat,lon,height\n1,-118.4,33.8,0", "line 2: latitude -118.4 .* not on Earth"),
        ("id,lat,lon,height\n1,47,8,0\n2,8,47,0", "line 3: this is 5,.* km from the origin"),
        pytest.param("\n" * 100_001, "more than 100,000 lines", id="long"),
        pytest.param("id,x,y,z" + ",a" * 50_000, "over 100,000 characters", id="wide"),
        ("id,x,y,z\né,0,0,0".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_wrong_or_ambiguous_table_is_refused_with_the_place(write, text, message):
    with pytest.raises(InputError, match=rf"f\.csv.*{message}"):
        read_formation(write("f.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        "id,lat,lon,height\na,-33.75,-70.5,30.48\nb,-33.7525,-70.505,60.96",
        "Name;Longitude (°);Latitude (deg);Alt (ft AGL)\na;-70,5;-33,75;100\nb;-70,505;-33,7525;200",
        "id,lat,N/S,lon,EW,alt,unit\na,33.75,S,70.5,West,100,ft\nb,-33.7525,s,70.505 W,W,200,feet",
        "id,Lat (°S),Lon (°W),height ('),heading\na,33.75,70.5,100,N\nb,33.7525,70.505,200,E",
        "UAV,GPS lat,lng,relative_alt\na,33.75 S,W70.5,30.48\nb,33.7525°S,70.505° w,60.96",
        "id,lat,long,z\n,deg,deg,ft\na,33°45'S,-70 30 00,100\nb,33°45'09\"S,70° 30.3' W,200",
    ],
)
def test_degrees_become_metres_from_the_ground_beneath_the_first_row(write, text):
    formation = read_formation(write("f.csv", text))
    assert formation.ids == ("a", "b")
    # There a degree is 92,654 m to the east and 110,918 m to the north.
    assert formation.positions.ravel() == pytest.approx([0, 0, 30.48, -463.26, -277.31, 60.96], abs=0.02)


@pytest.mark.parametrize(
    ("text", "datum"),
    [
        ("id,lat,lon,alt,frame\na,52,4,60,AMSL", "sea"),
        ("id,lat,lon,alt,altitudeMode\na,52,4,60,relativeToGround", "ground"),
        ("Heights above sea level\nid,lat,lon,alt\na,52,4,60", "sea"),
        ("Heights above sea level\nid,lat,lon,alt AMSL,alt AGL\na,52,4,99,60", "ground"),
    ],
)
def test_a_column_or_a_title_may_say_what_heights_are_above(write, text, datum):
    assert read_file(write("f.csv", text)).marks["a"][3:] == (60, datum)


def test_ids_may_all_start_with_a_hash_and_a_disabled_row_is_named(write):
    contents = read_file(write("f.csv", "id,x,y,z,disabled\n#1,0,0,0,no\n#2,9,0,0,yes\n#3,5,0,0,no"))
    assert contents.formation.ids == ("#1", "#3")
    assert "line 3: '#2' is not enabled" in contents.left_out[0]


def test_an_id_is_found_however_its_accent_is_stored(write):
    formation = read_formation(write("f.csv", "id,x,y,z\ne\u0301,0,0,0"))
    assert (formation.ids, formation.rows(["\u00e9"]).tolist()) == (("e\u0301",), [0])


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


ids = st.text(min_size=1, max_size=64).filter(lambda name: name.isprintable() and name == name.strip().lstrip("#"))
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
