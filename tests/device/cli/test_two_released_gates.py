"""The files in encrypted-release/gate-*/ were written by facegate 0.2.0, and must never be made again.

Gate 1 enrolled ben (card 2), ada (card 1), cleo (sample-a), dan, eve (card 5) and fay, renamed ada three times, and
exported them to gate 2. After that:

        at gate 1                          at gate 2
ada     swapped cards with ben
cleo    was replaced by sample-c's face    was renamed twice
dan     was renamed twice                  was given a last day
eve     was given card 15                  was renamed
fay     had her one capture replaced       imported that, and so held both

`last.export` is gate 1's at the end.
"""

import json
import shutil
from pathlib import Path

import pytest

from device.admin.archives.archive import Label, write_archive
from device.admin.new_site import create_site
from device.demo.cast import SAMPLES
from device.site import Site, utc_now
from device.store import People, open_store

RELEASED = Path(__file__).with_name("encrypted-release")


@pytest.fixture
def gates(tmp_path):
    sites = [Site(tmp_path / f"gate-{number}") for number in (1, 2)]
    for site in sites:
        create_site(site, portrait_network=None)
        for file in site.store_file, site.key_file:
            shutil.copyfile(RELEASED / site.root.name / file.name, file)
    return [site.root for site in sites]


def listed(facegate, gate):
    return {each["person"]: each for each in facegate("people", "list", "--json", "--site", gate).json()}


@pytest.mark.parametrize("order", [1, -1])
def test_what_either_gate_took_away_before_the_upgrade_goes_at_both(facegate, sealed, gates, order):
    for source, target in gates[::order], gates[::-order]:
        sealed("export", file := source.with_suffix(".export"), "--site", source)
        sealed("import", file, "--site", target)
    people = listed(facegate, gates[1])
    assert people == listed(facegate, gates[0])
    assert [people[each]["card"] for each in ("ada", "ben", "eve")] == [2, 1, 15]
    assert (people["dan"]["name"], people["dan"]["state"], people["fay"]["captures"]) == ("B", "expired", 1)
    for sample, status in ("a", 1), ("c", 0):
        facegate("verify", "cleo", SAMPLES / f"sample-{sample}" / "01", "--site", gates[1], status=status)


def test_a_gate_that_is_not_upgraded_yet_hands_on_its_cards_and_lifts_no_limit(facegate, sealed, gates):
    imported = sealed("import", RELEASED / "gate-1" / "last.export", "--site", gates[1], "--json", status=2).json()
    people = listed(facegate, gates[1])
    assert [people[each]["card"] for each in ("ada", "ben", "eve")] == [2, 1, 15]
    assert (people["dan"]["state"], list(imported["clashes"])) == ("expired", ["cleo"])


def test_a_higher_edition_brings_no_lost_card_back(facegate, sealed, passphrase, gates, tmp_path):
    with open_store(Site(gates[0])) as store:
        eve = People(store).get("eve")
    record = {name: getattr(eve, name) for name in ("uid", "person", "consent", "consent_time", "card_only")}
    record |= {"edition": 99, "name": "Renamed", "card": 5, "suspensions": [], "lifted": []}
    record |= dict.fromkeys(["starts", "until", "hours"])
    label = Label(kind="export", made=utc_now())
    write_archive(file := tmp_path / "old.export", passphrase, label, [json.dumps(record).encode()])
    assert "neither" in sealed("import", file, "--site", gates[0], status=2).err
    assert [listed(facegate, gates[0])["eve"][field] for field in ("name", "card")] == ["Renamed", None]
