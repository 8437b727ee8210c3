import json
import sys

import pytest
from typer.testing import CliRunner

from device.admin import pairing as issuing
from device.cli.app import app
from device.door.client import PairingFile
from device.door.pairings import read_pairings
from device.store.audit import AuditLog
from device.store.database import open_store
from pipeline.errors import BadInput, Fault


@pytest.fixture
def facegate(networked_site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACEGATE_SITE", str(networked_site.root))
    monkeypatch.setattr("signal.signal", lambda *_: None)  # The test run keeps its own handlers.
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_controllers_are_paired_listed_and_revoked_on_the_record(facegate, networked_site, tmp_path):
    facegate("door", "pair", "lobby", "--host", "gate.example")
    facegate("door", "pair", "yard", "--to", "yard.json")
    facegate("door", "pair", "yard", "--revoke")

    file = tmp_path / "lobby.pairing.json"
    lobby = json.loads(file.read_text())
    assert file.stat().st_mode & 0o777 == 0o600
    assert lobby["decisions"].startswith("tcp://gate.example:")
    listed = json.loads(facegate("door", "pair", "--list", "--json"))
    assert listed == [{"controller": "lobby", "public_key": lobby["public_key"]}]
    with open_store(networked_site) as store:
        logged = [(entry.event, entry.note) for entry in AuditLog(store).entries()]
    assert logged[-3:] == [("pair", "lobby"), ("pair", "yard"), ("revoke", "yard")]


def test_nothing_is_paired_that_cannot_be_logged(facegate, networked_site, tmp_path):
    networked_site.store_file.write_bytes(b"damaged" * 1000)
    with pytest.raises(Fault):
        facegate("door", "pair", "lobby")
    assert (read_pairings(networked_site).controllers, list(tmp_path.iterdir())) == ({}, [])


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("door pair lobby --to new.json", "paired already"),
        ("door pair yard --to lobby.pairing.json", "exists already"),
        ("door pair yard --host gate:7300", "no port"),
        ("door pair ../yard", "letters, digits"),
        ("door pair yard --revoke", "no controller is paired as"),
        ("door pair", "NAME"),
        ("door --gpio chip:1 --command true", "one output"),
        ("door --osdp port", "secure channel is always on"),
        ("door --hold 300", "at most 60"),
        ("door --hold nan", "at most 60"),
        ("door --held-open 0", "at most 3,600"),
        ("door --contact 27", "--contact is '27'. Write CHIP:LINE"),
        ("door --osdp port --osdp-key key --exit-button chip:1", "to the panel"),
        ("door forget lobby", "It knows: none"),
        ("door --pairing absent.json", "cannot be read"),
        ("open --reason=", "printable"),
    ],
)
def test_mistake_is_explained_and_changes_nothing(facegate, networked_site, words, complaint):
    facegate("door", "pair", "lobby")
    before = read_pairings(networked_site)
    with pytest.raises(BadInput, match=complaint):
        facegate(*words.split())
    assert read_pairings(networked_site) == before


def test_gate_that_is_not_on_the_network_says_how_to_put_it_there(facegate, networked_site):
    networked_site.settings_file.write_text("mode: verify\n")
    with pytest.raises(BadInput, match=r"Set door\.endpoint"):
        facegate("door", "pair", "lobby")


@pytest.mark.parametrize(
    ("library", "module", "words", "package"),
    [("gpiod", "gpio", "--gpio chip:1", "gpiod"), ("osdp", "osdp_reader", "--osdp port --osdp-key key", "libosdp")],
)
def test_missing_extra_is_named_by_its_library(facegate, monkeypatch, library, module, words, package):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"device.door.controller.{module}", raising=False)
    with pytest.raises(BadInput, match=rf"pip install '{package}\S*'$"):
        facegate("door", *words.split())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_pairing_file_survives_being_saved_on_windows(networked_site, tmp_path, encoding):
    issued = issuing.pair(networked_site, "admin", "lobby", tmp_path / "keys", None)
    (tmp_path / "keys").write_text((tmp_path / "keys").read_text(), encoding, newline="\r\n")
    assert PairingFile.read(tmp_path / "keys") == issued
