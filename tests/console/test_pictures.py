"""Refusals' pictures: from a real gate to a manager, and how they go."""

import os
import time

import cv2
import numpy as np
import pytest

from device.admin.new_site import create_site
from device.admin.pictures import keep_pictures, take_picture
from device.admin.retention import Retention
from device.directory import Decision
from device.link import protocol
from device.site import DAY_S, Site
from device.store import AuditLog, open_store, pictures
from device.store.entries import entry_at
from device.store.gates import GateRecord
from device.store.pictures import Pictures
from device.store.snapshot import snapshot
from pipeline.progress import no_progress
from tests.device.desk import Desk
from tests.end_to_end.rig import sample
from tests.hub.building import eventually


def test_stranger_at_a_joined_gate_is_shown_to_a_manager_with_the_nearest_member(hub):
    manager, viewer, rig = hub.api("manager"), hub.api("viewer"), hub.join("north")
    hub.enrol("ada", 1, face="a"), hub("access", "edit", "everyone", "--gates", "north")
    assert viewer.get("/refusal-pictures").json() == {"days": 0}
    hub.api("owner").put("/refusal-pictures", json={"days": 3}).raise_for_status()
    rig.start()
    with open_store(Site(rig.site)) as store:
        eventually(lambda: Desk(store).find("ada"))
        assert rig.visit(sample("c", [0]))["reason"] == "no_match"
        [refusal] = eventually(lambda: manager.get("/log?kind=reject").json()["items"])
        assert (refusal["gate"], refusal["nearest"]) == ("north", "ada") and refusal["score"] < refusal["threshold"]
        path = f"/log/{refusal['entry']}"
        jpeg = eventually(lambda: (got := manager.get(f"{path}/picture")).is_success and got.content)
        assert store.rows("SELECT * FROM pictures") == []
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).std() > 10
    assert jpeg[-200:] not in Site(hub.hub.site).store_file.read_bytes()
    assert viewer.get(f"{path}/picture").status_code == 403
    assert [f"{path}/picture" in hub.client(role).get(path).text for role in ("manager", "reception")] == [True, False]
    viewing = manager.get("/log?limit=1").json()["items"][0]
    assert (viewing["event"], viewing["user"]) == ("view picture", "manager-token")

    with hub.store() as store:
        entry = entry_at(store, refusal["entry"])
        keep_pictures(store, "test", 0), keep_pictures(store, "test", 1)
        sent = protocol.Picture(time=entry.time, hash=entry.details["gate_hash"], jpeg=b"another gate's")
        take_picture(store, GateRecord(name="south"), sent)
    assert manager.get(f"{path}/picture").status_code == 404


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_pictures_are_bounded_in_no_backup_and_gone_on_time_and_on_an_erasure(database, request, tmp_path, monkeypatch):
    server = request.getfixturevalue("postgres") if database == "postgres" else None
    create_site(site := Site(tmp_path / "site"), None, server and server.new_database())
    monkeypatch.setattr(pictures, "MOST_KEPT", 2)
    with open_store(site) as store:
        kept, desk, began_s = Pictures(store), Desk(store), time.time()

        def refuse(days_ago=0):
            entry = entry_at(store, AuditLog(store).record(Decision(reason="no_match", mode="identify")))
            with monkeypatch.context() as past:
                past.setattr(time, "time", lambda: began_s - days_ago * DAY_S if days_ago else time.time_ns() / 1e9)
                kept.put(entry, os.urandom(5000))
            return entry

        def salts():
            return {salt for (salt,) in store.rows("SELECT salt FROM picture_salts")}

        def lingers(salt):
            files = [each for each in (server.data if server else site.root).rglob("*") if each.is_file()]
            return any(salt in each.read_bytes() for each in files if each.exists())

        assert not kept.of(refuse())
        keep_pictures(store, "test", 3)
        entries = [refuse(2.5), refuse(2), refuse()]
        assert [bool(kept.of(each)) for each in entries] == [False, True, True]
        with snapshot(store, no_progress) as copy:
            copied = os.pread(copy.fileno(), 10**7, 0)
        assert entries[2].hash.encode() in copied and not any(salt in copied for salt in salts())

        before = salts()
        with monkeypatch.context() as later:
            later.setattr(time, "time", lambda: began_s + 1.5 * DAY_S)
            assert not kept.of(entries[1])
            Retention(store).round(0, None)
        [left] = salts()
        assert kept.of(entries[2]) and [lingers(salt) for salt in before] == [salt == left for salt in before]

        desk.enrol("ada"), desk.remove("ada")
        kept.put(entries[2], b"one that was on its way")
        assert store.rows("SELECT * FROM pictures") == [] and not lingers(left)
        time.sleep(0.002)
        assert kept.of(refuse())
