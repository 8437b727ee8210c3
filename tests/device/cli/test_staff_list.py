import pytest

from device.demo.tour import SAMPLES
from device.store.audit import AuditLog
from device.store.people import People


@pytest.fixture
def load(facegate, tmp_path):
    (tmp_path / "faces").symlink_to(SAMPLES)

    def load(*rows, status=0):
        (tmp_path / "staff.csv").write_text("\n".join(["person,name,card,consent,from,until,hours,captures", *rows]))
        return facegate("people", "import", tmp_path / "staff.csv", "--json", status=status).json()

    return load


def test_good_rows_load_with_the_checks_of_enroll_and_a_second_run_changes_nothing(load, facegate, store, monkeypatch):
    rows = [
        "ada,Ada,1,f1,,,,faces/sample-a/00;faces\\sample-a\\01",
        "ben,Ben,2,f2,,2099-12-31,Mon-Fri 08:00-18:00,",
        "adah,,,f3,,,,faces/sample-a/02",
        "pair,,,f4,,,,faces/sample-b/00|faces/sample-b/01|faces/sample-c/00",
        "gone,,,f5,,,,faces/nowhere",
        "dan,,4,f6,,,,card-only",
        "eve,,,f7,,,,card-only",
    ]
    with monkeypatch.context() as patch:
        patch.setattr("device.recognition.workers.PEOPLE_FOR_WORKERS", 1)
        first = load(*rows, status=2)
    causes = {4: "enrolled as 'ada'", 5: "more than one person", 6: "is not a capture", 8: "without a card"}
    assert [row["line"] for row in first["bad_rows"]] == list(causes)
    assert all(causes[row["line"]] in row["cause"] for row in first["bad_rows"])
    assert (first["added"], first["waiting"], People(store).next_waiting().person) == (3, 1, "ben")
    facegate("verify", "ada", SAMPLES / "sample-a" / "03", SAMPLES / "sample-a" / "04")

    before = People(store).everyone(), list(AuditLog(store).entries())
    assert load(*rows, status=2) == first | {"added": 0, "unchanged": 3}
    assert (People(store).everyone(), list(AuditLog(store).entries())) == before


def test_a_later_list_edits_but_never_revives_resumes_or_lifts_a_limit(load, facegate, store):
    load("ada,,1,f,,,,", "ben,,2,f,,2030-01-31,Sat,")
    facegate("people", "remove", "ada", "--yes")
    facegate("people", "suspend", "ben")
    again = load("ada,,1,f,,,,", "ben,Ben,3,f,,,,", status=2)
    assert "erased" in again["bad_rows"][0]["cause"]
    assert again["updated"] == {"ben": ["name", "card"]}
    (ben,) = People(store).everyone()
    assert (ben.suspended, ben.until, ben.hours) == (True, "2030-01-31", "Sat 00:00-24:00")


def test_a_row_with_another_face_changes_nothing_of_the_person(load, roster):
    before = roster.people.everyone()
    assert "do not match 'ada'" in load("ada,,9,f,,,,faces/sample-c/00", status=2)["bad_rows"][0]["cause"]
    assert roster.people.everyone() == before


def test_an_old_list_does_not_bring_back_a_withdrawn_face(load, facegate, roster):
    facegate("enroll", "ada", "--consent", "form", "--card-only", "--replace")
    assert "card alone" in load("ada,,1,form,,,,faces/sample-a/00", status=2)["bad_rows"][0]["cause"]
    assert roster.people.get("ada").captures == 0


def test_a_long_list_lets_the_gate_write_between_its_turns(load, store, monkeypatch):
    counts = []
    monkeypatch.setattr("device.store.bulk._TURN_S", 0)
    monkeypatch.setattr("device.store.bulk.time.sleep", lambda _: counts.append(People(store).count()))
    load("ada,,,f,,,,", "ben,,,f,,,,", "cleo,,,f,,,,")
    assert counts == [1, 2, 3]
