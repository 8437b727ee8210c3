from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.demo.cast import SAMPLES
from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.captures.camera import Orthographic, Pinhole
from pipeline.captures.capture import Capture
from pipeline.captures.files import find_captures, read_capture
from pipeline.matching.attempt import decide
from pipeline.matching.enrolment import flaw
from pipeline.recognizer import Extra, Recognizer
from pipeline.registration import Pose, register
from pipeline.sighting import NOSE_TIP, Problem
from pipeline.simulation.sensor import CHEAP_DEPTH, SCANNER
from pipeline.simulation.studio import Sitting

WORST = replace(CHEAP_DEPTH, pixel_mm=3, noise_mm=3, step_mm=8, holes=0.05, infrared=True, portrait_scale=1)


@pytest.fixture(scope="module")
def capture():
    return read_capture(SAMPLES / "sample-a" / "00")


def shoot(studio, sensor, seed=0, **sitting):
    rng = np.random.default_rng([seed, 3])
    return studio.shoot(rng, studio.population.person(rng), sensor, Sitting(**sitting))


def in_a_room(*placed):
    """A 1280 x 720 frame with a wall, and each sample's pixels at a place and a distance."""
    range_mm, portrait = np.full((720, 1280), 1700, np.float32), np.full((720, 1280, 3), 90, np.uint8)
    for name, (left, top), z_mm in placed:
        source, zoom = read_capture(SAMPLES / name / "00"), 700 / z_mm * 900 / 350
        face_mm = cv2.resize(source.range_mm, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
        area = np.s_[top : top + face_mm.shape[0], left : left + face_mm.shape[1]]
        range_mm[area] = np.where(face_mm > 0, face_mm + z_mm - 700, range_mm[area])
        portrait[area] = cv2.resize(source.portrait, face_mm.shape[::-1])
    return Capture(
        name="room", range_mm=range_mm, portrait=portrait, camera=Pinhole(fx=900, fy=900, cx=639.5, cy=359.5)
    )


def test_nearest_of_two_people_in_a_room_is_taken(recognizer):
    seen = recognizer.examine(in_a_room(("sample-a", (250, 200), 1100), ("sample-b", (700, 150), 600)))
    assert seen.faces_in_view == 2
    assert seen.distance_mm == pytest.approx(600, abs=25)
    assert seen.landmarks.pixels[NOSE_TIP] == pytest.approx([880, 360], abs=20)


def test_door_spares_the_extras_and_sees_the_same(recognizer):
    room = in_a_room(("sample-a", (250, 200), 1100), ("sample-b", (700, 150), 600))
    whole, quick = (recognizer.examine(room, extras) for extras in (Extra.ALL, Extra.NONE))
    np.testing.assert_equal(vars(whole.template), vars(quick.template))
    assert (whole.problem, whole.distance_mm) == (quick.problem, quick.distance_mm)
    assert 0 < np.abs(whole.landmarks.pixels - quick.landmarks.pixels).max() < 8


def test_door_does_not_embed_a_face_that_it_cannot_use(recognizer, capture):
    dark = replace(capture, portrait=np.zeros_like(capture.portrait))
    whole, quick = (recognizer.examine(dark, extras) for extras in (Extra.ALL, Extra.NONE))
    assert whole.problem is quick.problem is Problem.TOO_DARK
    assert (list(whole.template.embeddings), list(quick.template.embeddings)) == (["shape", "appearance"], [])


def test_stored_crop_gives_the_template_again(recognizer):
    first = recognizer.examine(in_a_room(("sample-b", (500, 150), 700)))
    again = recognizer.examine(first.crop)
    for name, embedding in first.template.embeddings.items():
        assert embedding @ again.template.embeddings[name] > 0.95


@given(
    rows=st.integers(1, 150),
    columns=st.integers(1, 150),
    z_mm=st.floats(0, 3000),
    noise_mm=st.sampled_from([0, 3, 30, 300]),
    pixel_mm=st.floats(0.2, 8),
    scanner=st.booleans(),
)
def test_wall_or_noise_is_never_a_usable_face(recognizer, rows, columns, z_mm, noise_mm, pixel_mm, scanner):
    rng = np.random.default_rng(0)
    focal = 700 / pixel_mm
    seen = recognizer.examine(
        Capture(
            name="nothing",
            range_mm=np.maximum(rng.normal(z_mm, noise_mm, (rows, columns)), 0).astype(np.float32),
            portrait=rng.integers(0, 255, (rows, columns), np.uint8),
            camera=Orthographic(pixel_mm=pixel_mm, cx=0, cy=0) if scanner else Pinhole(fx=focal, fy=focal, cx=0, cy=0),
        )
    )
    assert seen is None or seen.problem


def test_pixels_wider_than_a_head_show_no_face(recognizer):
    range_mm, camera = np.full((6, 6), 1400, np.float32), Pinhole(fx=5, fy=5, cx=3, cy=3)
    blank = np.zeros((6, 6), np.uint8)
    assert recognizer.examine(Capture(name="coarse", range_mm=range_mm, portrait=blank, camera=camera)) is None


def test_surface_that_fills_the_view_from_a_hand_away_is_registered():
    wall_mm, camera = np.full((720, 720), 140, np.float32), Pinhole(fx=360, fy=360, cx=360, cy=360)
    close = Capture(name="close", range_mm=wall_mm, portrait=wall_mm.astype(np.uint8), camera=camera)
    _, frontal = register(close, Pose(np.eye(3), np.array([0, 0, 140.0])), Bundle.load(shipped.MODELS).mean_face)
    assert frontal.measured.mean() > 0.3


@pytest.mark.parametrize(
    ("level", "problem"), [(0, Problem.TOO_DARK), (128, Problem.BLURRED), (255, Problem.TOO_BRIGHT)]
)
def test_blank_portrait_is_a_problem(recognizer, capture, level, problem):
    assert recognizer.examine(replace(capture, portrait=np.full_like(capture.portrait, level))).problem is problem


def test_sixteen_bit_portrait_that_uses_only_ten_bits_is_not_dark(recognizer, capture):
    linear = ((capture.portrait[..., 1] / 255) ** 2.2 * 1023).astype(np.uint16)
    assert recognizer.examine(replace(capture, portrait=linear)).problem is None


@pytest.mark.parametrize(
    ("sensor", "most_mm"),
    [(SCANNER, 2), (replace(CHEAP_DEPTH, distance_mm=250), 3), (replace(WORST, distance_mm=1200), 4.5)],
)
def test_landmarks_are_found_across_the_range_of_sensors(recognizer, studio, sensor, most_mm):
    errors_mm = []
    for seed, turn in enumerate([-28, 0, 15]):
        shot = shoot(studio, sensor, seed, turn_degrees=(5, turn, 0), expression=0.4)
        seen = recognizer.examine(shot.capture)
        assert seen.problem is None
        errors_mm.append(np.linalg.norm(seen.landmarks.pixels - shot.landmarks_px, axis=1) * sensor.pixel_mm)
    assert np.mean(errors_mm) < most_mm


def test_face_turned_well_away_is_found_and_asked_to_turn_back(recognizer, studio):
    assert recognizer.examine(shoot(studio, CHEAP_DEPTH, turn_degrees=(0, 56, 0)).capture).problem is Problem.TURNED


def test_face_good_enough_for_the_door_may_be_turned_too_far_to_enrol(recognizer, studio):
    seen = recognizer.examine(shoot(studio, CHEAP_DEPTH, turn_degrees=(0, 36, 0)).capture)
    assert seen.problem is None and "degrees from the camera" in flaw(seen)
    assert "2 faces" in flaw(replace(seen, faces_in_view=2))


def test_mask_or_scarf_hides_the_mouth_but_not_the_eyes(recognizer, studio):
    seen = [recognizer.examine(shoot(studio, CHEAP_DEPTH, seed, cover="mask").capture) for seed in range(10)]
    visible = np.array([each.landmarks.visible for each in seen if each])
    assert len(visible) >= 9
    assert visible[:, :4].all()
    assert not visible[:, -2:].any()
    assert all("covered" in flaw(each) for each in seen if each)


def test_paper_before_a_face_is_never_usable(recognizer, studio):
    seen = [recognizer.examine(shoot(studio, CHEAP_DEPTH, seed, cover="paper").capture) for seed in range(20)]
    assert all(each.problem for each in seen if each)
    assert any(each.problem is Problem.NOT_LIVE for each in seen if each)


def test_shoulders_hands_and_furniture_are_no_face(recognizer, studio):
    rooms = [shoot(studio, CHEAP_DEPTH, seed, absent=True, clutter=6, frame_mm=(500, 500)) for seed in range(10)]
    assert all(seen is None or seen.problem for seen in (recognizer.examine(room.capture) for room in rooms))


def test_face_is_found_in_close_structured_light_captures(recognizer, test_data):
    for stem in find_captures([test_data / "mannequin"]):
        seen = recognizer.examine(read_capture(stem))
        assert seen.faces_in_view == 1
        assert 200 < seen.distance_mm < 330


def test_gate_set_to_shape_alone_works_in_the_dark_and_ignores_portraits():
    recognizer = Recognizer(Bundle.load(shipped.MODELS), shape_alone=True)
    gallery = recognizer.gallery()
    for name in ("sample-a", "sample-b", "sample-c"):
        gallery.enrol(name, [recognizer.examine(read_capture(SAMPLES / name / f"0{n}")).template for n in range(2)])

    def admitted(name, portrait):
        frame = read_capture(SAMPLES / name / "02")
        return decide(gallery, [recognizer.examine(replace(frame, portrait=portrait(frame)))], 1e-4).person

    assert admitted("sample-a", lambda frame: np.zeros_like(frame.portrait)) == "sample-a"
    assert admitted("sample-d", lambda frame: read_capture(SAMPLES / "sample-a" / "02").portrait) is None


def test_extra_channels_count_and_make_templates_stale(recognizer, capture):
    extended = Recognizer(Bundle.load(shipped.MODELS), extra_channels=["wavelets", "contours"])
    assert extended.model_hash != recognizer.model_hash
    probe, scores = read_capture(SAMPLES / "sample-a" / "03"), []
    for each in (recognizer, extended):
        gallery = each.gallery()
        gallery.enrol("ada", [each.examine(capture).template])
        scores.append(decide(gallery, [each.examine(probe)], 1e-4))
    assert set(scores[1].channel_scores) - set(scores[0].channel_scores) == {"wavelets", "contours"}
    assert scores[1].score != pytest.approx(scores[0].score, abs=1e-4)


def test_face_cut_by_the_frame_may_not_open_the_door(recognizer, capture):
    nose_mm = recognizer.examine(capture).landmarks.points_mm[NOSE_TIP]
    assert recognizer.examine(capture.around(nose_mm, 80)).problem is None
    assert recognizer.examine(capture.around(nose_mm, 50)).problem is Problem.COVERED


def test_portrait_of_noise_is_too_poor_to_enrol(recognizer, capture):
    noise = np.random.default_rng(0).integers(0, 255, capture.range_mm.shape, np.uint8)
    assert flaw(recognizer.examine(replace(capture, portrait=noise)))
