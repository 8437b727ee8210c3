from io import BytesIO
from pathlib import Path

import openpyxl
import pytest

from device.admin.staff_list import preview
from device.admin.staff_list.columns import Layout
from device.admin.staff_list.guessing import guess_columns
from device.admin.staff_list.loading import Loader
from device.site import Conflict

HR = """Staff of Acme, Inc.; exported by HR, 4 March
Employee No.;First name;Surname;Badge ID;Start date;Leaving date;Department
ada;Ada;King;5;;2030-06-30;Sales, North, East, West, South, Overseas, Online, Other
cleo;Cleo;Park;1;2020-01-01;;IT
ben;Ben;Quillfeather;2;;;IT
dan;Dan;Person;2x;;;IT
Printed on 4 March
Total;;;8;;;
"""


def upload(text=HR):
    name, content = Path("hr.csv"), text.encode()
    return preview.Upload(name, content, Layout(headings=guess_columns(name, content).headings))


def test_columns_are_guessed_alike_in_a_text_file_and_a_workbook():
    book = openpyxl.Workbook()
    for line in HR.splitlines():
        book.active.append(line.split(";"))
    book.save(workbook := BytesIO())
    guess = guess_columns(Path("hr.csv"), HR.encode())
    assert guess == guess_columns(Path("hr.xlsx"), workbook.getvalue())
    assert {column: each for column, each in guess.headings.items() if each} == {
        "person": ["employee no."],
        "name": ["first name", "surname"],
        "card": ["badge id"],
        "from": ["start date"],
        "until": ["leaving date"],
    }
    assert guess.samples["leaving date"] == ["2030-06-30"]


def test_what_is_loaded_is_what_was_previewed_though_a_row_frees_a_card_for_the_next(store, people):
    seen = preview.preview(store, upload())
    assert (seen.added, seen.updated, seen.unchanged, [row.line for row in seen.first_bad]) == (1, 1, 1, [6, 7, 8])
    assert preview.FieldChange("card", "1", "5") in seen.first_updated[0].changes
    people.suspend("ben")  # which the list does not touch
    assert preview.load_as_previewed(store, "warden", upload(), seen.fingerprint) == seen
    assert [(each.card, each.consent) for each in people] == [(5, "form"), (2, "form"), (1, None)]


def test_nothing_is_loaded_if_the_list_or_someone_on_it_has_changed(store, people):
    seen = preview.preview(store, upload())
    with pytest.raises(Conflict):
        preview.load_as_previewed(store, "warden", upload(HR.replace("2030", "2031")), seen.fingerprint)
    people.edit("ada", until="2029-01-01")
    with pytest.raises(Conflict):
        preview.load_as_previewed(store, "warden", upload(), seen.fingerprint)
    assert [each.card for each in people] == [1, 2]


def test_someone_who_is_changed_during_the_load_is_left_alone(store, people, monkeypatch):
    seen, load = preview.preview(store, upload()), Loader.load

    def load_then_edit(*arguments):
        loaded = load(*arguments)
        monkeypatch.undo()
        people.edit("ada", until="2029-01-01")
        return loaded

    monkeypatch.setattr(Loader, "load", load_then_edit)
    loaded = preview.load_as_previewed(store, "warden", upload(), seen.fingerprint)
    assert "while the list was loading" in loaded.first_bad[0].cause and people.get("ada").until == "2029-01-01"


def test_an_upload_cannot_name_files_on_the_hub(store):
    seen = preview.preview(store, upload("person,consent,captures\nada,form,ada/01\n"))
    assert seen.added == 0 and "cannot name files" in seen.first_bad[0].cause
