import itertools
import os
import shutil
import time

import pytest

from device.demo.cast import SAMPLES
from device.sensors import spool_folder
from device.sensors.lease import SharedSensor, sensor_lease
from device.sensors.spool import Spool
from pipeline.captures.files import files_of
from pipeline.errors import BadInput
from tests.meshes import RAMP_FILES

FILES = {file.name.removeprefix("00."): file.read_bytes() for file in files_of(SAMPLES / "sample-a" / "00")}
RANGE = "range.png"
[PORTRAIT] = [kind for kind in FILES if kind.startswith("portrait")]


@pytest.fixture
def folder(site):
    shutil.copy(SAMPLES / "camera.yaml", site.spool_folder)
    return site.spool_folder


@pytest.fixture
def spool(folder):
    """Already running, at time 0."""
    running = Spool(folder)
    assert running.take(0) is None
    return running


def borrow_sensor(site, longest_s):
    return sensor_lease(site, Spool(site.spool_folder), "enrolment", longest_s)


def drop(folder, name):
    for kind, content in FILES.items():
        (folder / f"{name}.{kind}").write_bytes(content)


def names(spool, now_s):
    return [frame.content.name for frame in iter(lambda: spool.take(now_s), None)]


def left_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_captures_are_read_once_oldest_first_and_deleted(spool, folder):
    for name in "zma":
        drop(folder, name)
        time.sleep(0.02)  # File times move in ticks of up to 10 ms.
    assert names(spool, 1) == ["z", "m", "a"]
    assert left_in(folder) == ["camera.yaml"]


@pytest.mark.parametrize("kind", [RANGE, PORTRAIT])
@pytest.mark.parametrize("written", [0, 100, -100])
def test_half_written_capture_is_waited_for_while_others_go_ahead(spool, folder, kind, written):
    drop(folder, "slow")
    (folder / f"slow.{kind}").write_bytes(FILES[kind][:written])
    drop(folder, "whole")
    assert names(spool, 1) == ["whole"]
    assert names(spool, 8) == []
    (folder / f"slow.{kind}").write_bytes(FILES[kind])
    assert names(spool, 8.1) == ["slow"]


def test_damaged_and_orphaned_files_are_logged_once_and_cleared(spool, folder, caplog):
    drop(folder, "damaged")
    (folder / f"damaged.{RANGE}").write_bytes(b"not a picture")
    (folder / f"orphan.{PORTRAIT}").write_bytes(FILES[PORTRAIT])
    (folder / "notes.txt").write_text("not ours")
    for now_s in range(1, 13):
        assert names(spool, now_s) == []
    assert caplog.text.count("damaged.range.png") == caplog.text.count("orphan.range.png is missing") == 1
    assert left_in(folder) == ["camera.yaml", "notes.txt"]


def test_files_may_come_in_any_order_by_renaming_and_in_upper_case(spool, folder):
    (folder / "camera.yaml").rename(folder / "CAMERA.YAML")
    for kinds in itertools.permutations(FILES):
        for kind in kinds:
            assert names(spool, 1) == []
            (folder / "draft.tmp").write_bytes(FILES[kind])
            (folder / "draft.tmp").rename(folder / f"SCAN.{kind.upper()}")
        assert names(spool, 1) == ["SCAN"]
    assert names(spool, 100) == [] and left_in(folder) == ["CAMERA.YAML"]


def test_burst_is_read_whole(spool, folder):
    for number in range(100):
        drop(folder, f"{number:03}")
    assert names(spool, 1) == [f"{number:03}" for number in range(100)]


@pytest.mark.parametrize("order", list(itertools.permutations(RAMP_FILES)))
def test_mesh_is_read_once_its_files_are_there_and_they_go_with_it(spool, folder, order):
    seen = []
    for second, name in zip((1, 4, 7), order, strict=True):
        assert seen == []
        (folder / name).write_bytes(RAMP_FILES[name])
        seen = names(spool, second) + names(spool, second + 1.5)
    assert seen == ["ramp"] and left_in(folder) == ["camera.yaml"]


def test_mesh_that_is_still_growing_is_not_read(spool, folder):
    for name, content in RAMP_FILES.items():
        (folder / name).write_bytes(content)
    for now_s in 0.3, 0.6, 0.9:
        with (folder / "ramp.obj").open("a") as mesh:
            mesh.write("f 1/1 2/2 3/3\n")
        assert names(spool, now_s) == []
    assert names(spool, 1.5) == ["ramp"]


def test_abandoned_files_of_any_name_or_kind_are_cleared(spool, folder, caplog):
    for name in "scan.tmp", ".hidden", "texture.jpg":
        (folder / name).write_text("left behind")
    os.mkfifo(folder / "pipe.obj")
    assert names(spool, 1) == names(spool, 5) == names(spool, 32) == []
    assert left_in(folder) == ["camera.yaml"] and "scan.tmp" in caplog.text


@pytest.mark.parametrize("linked", [*(f"scan.{kind}" for kind in FILES), "camera.yaml", *RAMP_FILES])
def test_nothing_is_read_or_deleted_through_a_link(spool, folder, tmp_path, caplog, linked):
    if linked in RAMP_FILES:
        for name, content in RAMP_FILES.items():
            (folder / name).write_bytes(content)
    else:
        drop(folder, "scan")
    elsewhere = (folder / linked).rename(tmp_path / "elsewhere")
    (folder / linked).symlink_to(elsewhere)
    assert [names(spool, now_s) for now_s in (1, 3, 5, 40)] == [[]] * 4
    assert "is a link" in caplog.text and elsewhere.exists()


def test_what_is_kept_in_a_subfolder_is_left_alone(spool, folder):
    (folder / "kept").mkdir()
    drop(folder / "kept", "scan")
    assert names(spool, 0) == names(spool, 100) == []
    assert len(left_in(folder / "kept")) == 2


def test_flood_of_files_is_cut_back_and_the_newest_capture_kept(spool, folder):
    for number in range(spool_folder.MOST_FILES + 50):
        (folder / f"{number}.tmp").touch()
    time.sleep(0.02)
    drop(folder, "visitor")
    with (folder / "huge.tmp").open("wb") as huge:
        huge.truncate(spool_folder.MOST_MEGABYTES * 1_000_000)
    assert names(spool, 1) == ["visitor"]
    assert len(left_in(folder)) <= spool_folder.MOST_FILES and {"camera.yaml", "huge.tmp"} & {*left_in(folder)} == {
        "camera.yaml"
    }


def test_spool_that_is_gone_is_a_fault_until_it_is_back(spool, folder):
    away = folder.rename(folder.with_name("away"))
    assert names(spool, 1) == [] and spool.trouble.reason == "sensor_fault"
    away.rename(folder)
    drop(folder, "next")
    assert names(spool, 2) == ["next"] and spool.trouble is None


def test_capture_that_waited_over_ten_seconds_is_dropped(spool, folder):
    drop(folder, "first")
    drop(folder, "second")
    assert spool.take(1).content.name == "first"
    assert names(spool, 11.5) == []
    assert left_in(folder) == ["camera.yaml"]


def test_a_files_own_date_is_not_its_arrival(folder):
    drop(folder, "old")
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    assert names(Spool(folder), 0) == ["old"]


@pytest.mark.parametrize(("later_s", "read"), [(5, ["early"]), (11, []), (-3600, [])])
def test_capture_found_at_the_start_is_read_only_if_known_to_be_fresh(folder, monkeypatch, later_s, read):
    drop(folder, "early")
    start = time.time() + later_s
    monkeypatch.setattr(time, "time", lambda: start)
    assert names(Spool(folder), 0) == read
    assert left_in(folder) == ["camera.yaml"]


@pytest.mark.parametrize("step_s", [3600, -3600])
def test_a_step_in_the_time_of_day_loses_no_capture(spool, folder, monkeypatch, step_s):
    drop(folder, "new")
    stepped = time.time() + step_s
    monkeypatch.setattr(time, "time", lambda: stepped)
    assert names(spool, 0.1) == ["new"]


def test_gate_learns_of_a_lease_that_it_slept_through(site, folder, spool):
    gates = SharedSensor(site, spool)
    with borrow_sensor(site, longest_s=60):
        pass
    drop(folder, "on-its-way")
    assert names(gates, 1) == [] and gates.trouble.reason == "enrolment"
    drop(folder, "visitor")
    assert names(gates, 3) == ["visitor"] and gates.trouble is None


def test_lease_file_damaged_by_a_power_cut_does_not_stop_the_gate(site, spool):
    (site.run_folder / "loan.lock").write_bytes(bytes(41))
    gates = SharedSensor(site, spool)
    assert names(gates, 0) == names(gates, 2) == [] and gates.trouble is None


def test_borrower_that_hangs_does_not_pause_the_gate_for_good(site, spool):
    gates = SharedSensor(site, spool)
    with borrow_sensor(site, longest_s=60):
        for later_s, is_paused in (0, True), (59, True), (61, True), (63, False):
            gates.take(time.monotonic() + later_s)
            assert bool(gates.trouble) == is_paused


def test_gate_that_is_behind_gets_the_newest_whole_captures_and_none_too_old(folder):
    spool = Spool(folder, longest_delay_s=3)
    spool.take(0)
    for number in range(20):
        drop(folder, f"{number:02}")
    for number in range(20):
        (folder / f"orphan{number}.{RANGE}").touch()
    assert spool.take(1).content.name == "00"
    assert [spool.take(2.5).content.name for _ in range(2)] == ["14", "15"]
    assert names(spool, 4.1) == []


def test_spool_is_listed_once_for_a_frame_however_many_halves_of_captures_lie_in_it(spool, folder, monkeypatch):
    for number in range(1500):
        (folder / f"{number}.{RANGE}").touch()
    drop(folder, "visitor")
    listings = []
    for lister in os.listdir, os.scandir:
        monkeypatch.setattr(os, lister.__name__, lambda path, lister=lister: listings.append(path) or lister(path))
    assert spool.take(1).content.name == "visitor"
    assert listings == [folder]


def test_one_enrolment_at_a_time_borrows_the_sensor(site):
    with borrow_sensor(site, 60), pytest.raises(BadInput, match="another enrolment"), borrow_sensor(site, 60):
        pass


def test_folders_in_the_spool_are_bounded_and_no_link_is_followed(spool, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(spool_folder, "MOST_FILES", 3)
    (deep := folder / "scans" / "today").mkdir(parents=True)
    (outside := tmp_path / "outside").mkdir()
    (deep / "link").symlink_to(outside)
    for number in range(5):
        (outside / str(number)).touch()
        (deep / str(number)).touch()
    spool.take(30)
    assert [len(list(each.glob("[0-9]"))) for each in (deep, outside)] == [3, 5]


def test_loan_neither_inherits_captures_nor_leaves_any(site, folder):
    drop(folder, "before")
    with borrow_sensor(site, 60) as spool:
        assert names(spool, time.monotonic()) == []
        drop(folder, "during")
    assert left_in(folder) == ["camera.yaml"]
