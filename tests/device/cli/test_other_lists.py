"""Staff lists as HR and other systems write them."""

import shlex
from datetime import datetime

import openpyxl
import pytest

from device.admin.staff_list.columns import CardFormat, read_card
from device.site import BadInput
from device.store import People

MAPPED = shlex.split(
    "--consent contract --map 'person=Employee ID' --map 'name=First name+Last name' --map card=Badge"
    " --map 'until=End date'"
)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Staff, June"],
        [],
        ["Employee ID", "First Name", "Last Name", "Badge", "End Date", "Department"],
        [1001, "Ada", "Lovelace", 4711, datetime(2030, 4, 3), "IT"],
        [],
        ["E2", "Ben", None, "004712"],
        ["E3", "Cleo", "Long", 12345678901234567],
        ["E4", "Dan", "Sum", 4714, "=TODAY()"],
    ):
        book.active.append(row)
    book.create_sheet("empty")
    book.save(tmp_path / "hr.xlsx")
    return tmp_path / "hr.xlsx"


def test_a_workbook_with_its_own_headings_is_tried_and_then_loaded(facegate, site, store, workbook):
    assert "'Employee ID', 'First Name'" in facegate("people", "import", workbook, status=2).err
    assert "--map until='end date'" in facegate("people", "import", workbook, *MAPPED[:-2], status=2).err
    before = sorted(site.root.rglob("*")), site.store_file.read_bytes()
    tried = facegate("people", "import", workbook, *MAPPED, "--dry-run", "--json", status=2).json()
    assert (sorted(site.root.rglob("*")), site.store_file.read_bytes()) == before
    assert facegate("people", "import", workbook, *MAPPED, "--json", status=2).json() == tried
    assert [(row["line"], row["cause"].split(":")[0]) for row in tried["bad_rows"]] == [(7, "card"), (8, "until")]
    assert [(each.person, each.name, each.card, each.until, each.consent) for each in People(store)] == [
        ("1001", "Ada Lovelace", 4711, "2030-04-03", "contract"),
        ("E2", "Ben", 4712, None, "contract"),
    ]


def test_a_total_is_nobody_though_a_list_may_be_of_ids_alone(facegate, store, tmp_path):
    for text, status in ("ID,Badge\nada,1\nTotal: 1,\nContractors\n", 2), ("ID\nben\n", 0):
        (file := tmp_path / "hr.csv").write_text(text)
        facegate("people", "import", file, "--map", "person=ID", "--consent", "contract", status=status)
    assert [each.person for each in People(store)] == ["ada", "ben"]


def test_a_damaged_workbook_is_refused(facegate, workbook):
    workbook.write_bytes(workbook.read_bytes()[:-200])
    assert "not an Excel workbook" in facegate("people", "import", workbook, status=2).err


@pytest.mark.parametrize(
    ("cell", "form", "card"),
    [
        *(("0x1267", "hex", 4711), ("1267", "hex", 4711), ("4:a:1F", "hex", 0x040A1F), ("1E5", "hex", 0x1E5)),
        *(("123:4567", "facility", 123 * 65_536 + 4567), ("123 4567", "facility-37", 123 * 524_288 + 4567)),
        *(("12AB", "decimal", None), ("123-4567", "decimal", None), ("1.00E+05", "hex", None)),
        *(("4567", "facility", None), ("1:70000", "facility", None), ("F" * 16, "hex", None)),
    ],
)
def test_a_card_is_read_only_in_the_form_that_was_named(cell, form, card):
    if card is None:
        with pytest.raises(BadInput):
            read_card(cell, CardFormat(form))
    else:
        assert read_card(cell, CardFormat(form)) == card


def test_the_list_of_people_is_a_staff_list_and_no_formula(facegate, people, tmp_path):
    people.edit("ada", until="2030-01-01", hours="Sat 08:00-12:00", card_only=True)
    (file := tmp_path / "people.csv").write_text(facegate("people", "list", "--csv").out)
    assert facegate("people", "import", file, "--json").json()["unchanged"] == 2
    people.edit("ben", name="=1+1")
    assert ",'=1+1," in facegate("people", "list", "--csv").out
