import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from device.admin.staff_list.reading import read_staff_list
from pipeline.errors import BadInput

HEADER = "person,name,card,consent,from,until,hours,captures\n"
ZOE = {
    "person": "zoe",
    "name": "Zoë Q",
    "card": 4711,
    "consent": "f1",
    "starts": "2027-03-14",
    "until": "2027-12-31",
    "hours": "Sat 09:00-17:00",
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "staff.csv").write_bytes(text.encode(encoding))
        return read_staff_list(tmp_path / "staff.csv")

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (HEADER + "zoe,Zoë Q,4.711E+03,f1,2027-03-14,2027-12-31,Sat 09:00-17:00,faces/zoe", "utf-8"),
        (
            "Staff, 2027\r\n\r\nPerson;Name;Card;Consent;From;Until;Hours;Captures;Desk\r\n;;;;;;;;\r\n"
            "zoe;Zoë\u00a0Q;4711,0;f1;14.03.2027;31.12.2027;sat 9am-5pm;faces\\zoe;12\r\n",
            "utf-8-sig",
        ),
        (
            "captures\tuntil\tfrom\thours\tconsent\tcard\tname\tperson\r"
            'faces/zoe\t12/31/2027 0:00\t14 Mar 2027\tSaturday 09:00\u201317:00\tf1\t\'004711\t"Zoë Q"\t zoe\r',
            "utf-16",
        ),
    ],
)
def test_it_reads_as_spreadsheets_save_it(read, tmp_path, text, encoding):
    (row,), bad = read(text, encoding)
    assert ({"person": row.person, **row.fields}, row.captures, bad) == (ZOE, (tmp_path / "faces" / "zoe",), [])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ben,,4.71E+3,f,,,,", "rounded"),
        ("ben,,4.000,f,,,,", "whole number"),
        ("ben,,1,f,,,,", "card is on line 2"),
        ("ada,,2,f,,,,", "person is on line 2"),
        ("ben,,2,,,,,", "consent is empty"),
        ("ben,,2,No,,,,", "consent is No"),
        (",Ben,2,f,,,,", "person is empty"),
        ("ben,#N/A,2,f,,,,", "spreadsheet's error"),
        ("ben,,2,f,,03/04/2027,,", "until: '03/04/2027' could be"),
        ("ben,,2,f,,46387,,", "until: '46387' is not a whole date"),
        ("ben,,2,f,,,Mon-Fry,", "hours: "),
        ("ben,,2,f,2027-12-31,,", "short of cells"),
        ("ben,,2,f,,,Mon,Tue 08:00-09:00,x", "no heading"),
    ],
)
def test_a_bad_row_is_named_and_its_neighbours_are_read(read, row, cause):
    listed, (bad,) = read(f"{HEADER}ada,,1,f,,,,\n\n{row}\ncleo,,3,f\n")
    assert [each.person for each in listed] == ["ada", "cleo"]
    assert bad.line == 4
    assert cause in bad.cause


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person,consent,untill\nada,f,2020-01-31", "Is it 'untill'"),
        ("person,consent,leaves\nada,f,2020-01-31", "Is it 'leaves'"),
        ("person,consent,until,Until\nada,f,2020-01-31,", "two columns named until"),
        ("person,name\nada,Ada", "no column 'consent'"),
        ('person,consent\nada,"f\nben,f\n', "line 2 is not CSV"),
        ("person,consent\nzoë,f", "not UTF-8"),
        ("person,consent\n" + "," * 200_000, "over 100,000 characters"),
    ],
    ids=range(7),
)
def test_a_list_that_could_hide_a_limit_or_a_row_is_refused_whole(read, text, message):
    with pytest.raises(BadInput, match=message):
        read(text, "cp1252")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(min_size=1).filter(str.isprintable).map("a{}z".format), max_size=4), st.sampled_from(",;\t"))
def test_any_name_that_a_csv_writer_saves_is_read_back(read, names, separator):
    rows = [("person", "name", "consent"), *((number, name, "f") for number, name in enumerate(names))]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    assert [row.fields.get("name") for row in read(text.getvalue())[0]] == names
