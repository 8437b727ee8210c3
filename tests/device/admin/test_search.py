import random
import shutil

import pytest

from device.admin import people as admin
from device.admin.access import add_group
from device.admin.search import find_people, people_after
from device.store.database import open_store
from device.store.people import People

NAMES = {
    "zoe": "Zo\u00eb O\u2019Brien",
    "soren": "S\u00f8ren Stra\u00dfe",
    "isik": "I\u015f\u0131k \u0130nan",
    "0042": "\u738b\u79c0\u82f1",
    "e420": "Aaron Lee",
}


def found(store, *text, **filters):
    return [member.person for member in find_people(store, *text, **filters).members]


def test_people_are_found_by_part_of_a_name_an_id_or_a_card_however_it_is_typed(store):
    with store.writing():
        for card, (person, name) in enumerate(NAMES.items(), start=4711):
            admin.add_person(store, "warden", person, {"name": name, "card": card})
    expected = {
        **dict.fromkeys(["obrien", "O'BRI", "brien, zoe\u0308", "0004711"], "zoe"),
        **dict.fromkeys(["SOREN STRASSE", "s\u00f8r"], "soren"),
        "isik inan": "isik",
        "\u79c0": "0042",
    }
    assert {typed: found(store, typed) for typed in expected} == {typed: [each] for typed, each in expected.items()}
    assert found(store, "0042") == ["0042", "e420"]
    assert found(store, "zoe lee") == found(store, "%") == []
    assert found(store) == ["e420", "isik", "soren", "zoe", "0042"]


@pytest.mark.parametrize("few_changes", [0, 1000])
def test_the_index_agrees_with_the_store_after_any_changes(store, monkeypatch, few_changes):
    monkeypatch.setattr("device.admin.search._FEW_CHANGES", few_changes)
    store.db.execute("PRAGMA synchronous = OFF")
    add_group(store, "warden", "lab", {"gates": ["main"]})
    rng, people = random.Random(0), People(store)
    for _ in range(60):
        person = f"p{rng.randrange(8)}"
        fields = {"name": rng.choice(["Ann", "Bo"]), "access": rng.choice([["lab"], []])}
        if people.find(person) and rng.random() < 0.3:
            admin.erase(store, "warden", person)
        else:
            fields["until"] = rng.choice([None, "2020-01-01"])
            admin.put_person(store, "warden", person, fields, suspended=rng.random() < 0.3)
        if rng.random() < 0.5:
            everyone = sorted(people, key=lambda each: (each.name, each.person))
            assert found(store, offset=1, count=4) == [each.person for each in everyone[1:5]]
            assert found(store, "an", group="lab") == [e.person for e in everyone if e.name == "Ann" and e.access]
            assert found(store, state="expired") == [e.person for e in everyone if e.until and not e.suspended]
    first, *rest = people
    assert people_after(store, first.key, 2) == (rest[:2], people.count(), rest[1].key)


def test_the_index_goes_back_with_a_store_that_is_restored(site, store, people, tmp_path):
    shutil.copy(site.store_file, tmp_path / "copy")
    people.edit("ada", name="Ada King")
    assert found(store, "king") == ["ada"]
    shutil.copy(tmp_path / "copy", site.store_file)
    with open_store(site) as restored:
        assert (found(restored, "king"), found(restored, "quill")) == ([], ["ada", "ben"])
