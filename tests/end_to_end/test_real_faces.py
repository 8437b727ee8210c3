import pytest

from device.recognition.live_gallery import LiveGallery
from device.site.folder import Site
from device.store.database import open_store
from pipeline.captures.files import read_capture, write_capture
from tests.device.desk import Desk
from tests.end_to_end.rig import SAMPLES

MEMBERS = "p01", "p05", "p09", "p13"
STRANGERS = "p02", "p07", "p12", "p16"
FRONTAL = 4


@pytest.fixture
def pose(test_data):
    return lambda person, number: [test_data / "kinect-faces" / person / f"pose{number}-expr{n}" for n in range(6)]


def start_with_members(rig, pose, portrait_model):
    rig.run("init", "--portrait-model", portrait_model)
    for person in MEMBERS:
        rig.enrol(person, pose(person, FRONTAL))
    rig.start()


def test_real_members_get_in_and_real_strangers_do_not(bare, pose, sface):
    start_with_members(bare, pose, sface)
    for person in MEMBERS + STRANGERS:
        bare.drop(pose(person, 3))
        bare.wait_for_empty_zone()
    assert bare.outcomes == [*MEMBERS, *[None] * len(STRANGERS)]


@pytest.mark.parametrize("with_sface", [True, False])
def test_each_in_a_queue_of_real_people_gets_their_own_decision(bare, pose, sface, with_sface):
    start_with_members(bare, pose, sface if with_sface else "none")
    # Back to back: only the change of face ends each visit but the last.
    for member, stranger, number in zip(MEMBERS, STRANGERS, (3, 5, 1, 7), strict=True):
        bare.drop(pose(member, number) + pose(stranger, number))
        bare.wait_for_empty_spool()
    bare.wait_for_empty_zone()
    assert bare.outcomes == [each for member in MEMBERS for each in (member, None)]


def test_calibration_reaches_a_running_gate_and_lapses_with_the_models(bare, pose, sface):
    bare.run("init", "--portrait-model", "none")
    with open_store(Site(bare.site)) as store:
        desk = Desk(store, LiveGallery.of(store))
        recognizer = desk.live.setup.recognizer
        for person in (f"p{number:02}" for number in range(1, 17)):
            sightings = [recognizer.examine(read_capture(stem)) for stem in pose(person, FRONTAL)[:3]]
            desk.enrol(person, sightings)
    gate = bare.start()
    fit = bare.json("calibrate")
    assert (fit["people"], fit["extrapolated"]) == (16, True)
    bare.hear("status", status="paused", reason="new_models")
    bare.hear("status", status="ready")
    assert bare.visit(pose("p01", FRONTAL)[3:])["person"] == "p01"
    gate.terminate()
    assert "calibration was made for other models" in bare.run("portrait-model", sface).stderr


def test_lookalikes_in_a_queue_each_get_their_own_decision(bare, pose, sface):
    bare.run("init", "--portrait-model", sface)
    first, second = pose("p01", FRONTAL), pose("p02", FRONTAL)
    bare.enrol("p01", first[1:])
    bare.enrol("p02", second[1:])
    bare.start()
    bare.drop([first[0], second[0]])
    bare.wait_for_empty_zone()
    assert bare.outcomes == ["p01", "p02"]


def test_real_member_among_simulated_ones_lets_in_no_real_stranger(bare, pose, tmp_path):
    folder, people = tmp_path / "real", MEMBERS + STRANGERS
    for person in people:
        (folder / person).mkdir(parents=True)
        for stem in pose(person, FRONTAL)[:3] + pose(person, 3)[:2]:
            write_capture(folder / person / stem.name, read_capture(stem))
    (folder / "gallery.txt").write_text("".join(f"{p}/pose4-expr{n}\n" for p in people for n in range(3)))
    bare.run("init", "--portrait-model", "none")
    (sites,) = bare.json("evaluate", folder, "--among", SAMPLES)["methods"]["gate"]["small_sites"]
    assert (sites["enrolled"], sites["among"], sites["sites"]) == (1, 5, 8)
    assert sites["verification"]["false_accepts"] == sites["identification"]["false_accepts"] == 0
    assert sites["verification"]["members_accepted"] >= 8


def test_the_dissertations_method_runs_the_door_and_logs_each_channel(bare, pose):
    bare.run("init", "--portrait-model", "none")
    (bare.site / "gate.yaml").write_text("method: gabor-fusion")
    for person in MEMBERS:
        bare.enrol(person, pose(person, FRONTAL))
    bare.start()
    for person in MEMBERS + STRANGERS:
        bare.drop(pose(person, 1))
        bare.wait_for_empty_zone()
    assert [person for person in bare.outcomes if person] == list(MEMBERS)
    decisions = [entry for entry in bare.json("log") if entry.get("score") is not None]
    assert len(decisions) >= len(MEMBERS + STRANGERS)
    assert {tuple(each["channel_scores"]) for each in decisions} == {("range-gabor", "portrait-gabor", "distances")}
