import shutil

import numpy as np
import pytest

from pipeline.captures.dataset import Dataset
from pipeline.captures.files import read_capture
from pipeline.errors import BadInput
from pipeline.progress import no_progress
from pipeline.simulation.head_model import LANDMARK_VERTICES
from pipeline.simulation.photo_dataset import write_photo_dataset
from pipeline.simulation.photo_fit import FittedHead, Photograph
from pipeline.simulation.skin import read_template

YUNET = "networks/face_detection_yunet_2023mar_int8bq.onnx"


def write(out, portraits, test_data):
    write_photo_dataset(
        out,
        portraits=portraits,
        yunet=test_data / YUNET,
        head_model=test_data / "head-model" / "ict_facekit_light.npz",
        skin_textures=test_data / "skin-textures",
        seed=0,
        on_progress=no_progress,
    )


def test_head_follows_a_face_that_has_moved_in_the_picture(studio, test_data):
    folder, model = test_data / "london-portraits" / "001", studio.population.head
    front = Photograph.read(folder / "neutral-front.jpg", test_data / YUNET)
    labels_px = read_template(folder / "neutral-front.tem")
    head = FittedHead.of(model, model.mean_mm, front, labels_px)

    shift = np.array([20, -12])
    # The detector's points are given 4 pixels wrong.
    moved = Photograph(np.roll(front.rgb, shift, axis=(1, 0)), front.points_px + shift + 4)
    pose = head.pose_in(moved, head.shape_mm, turn_degrees=0)
    eye_corners_px = head.camera.project(pose.to_camera(head.shape_mm[LANDMARK_VERTICES[:4]]))
    assert np.abs(eye_corners_px - labels_px[[18, 22, 23, 27]] - shift).max() < 3


def test_each_photograph_becomes_a_capture_of_a_head_turned_its_way(recognizer, test_data, tmp_path):
    shutil.copytree(test_data / "london-portraits" / "001", tmp_path / "portraits" / "001")
    write(tmp_path / "out", tmp_path / "portraits", test_data)

    dataset = Dataset.open(tmp_path / "out")
    assert (dataset.gallery, len(dataset.attempts)) == (["001/neutral-front"], 5)
    for name, stem in dataset.captures.items():
        sighting = recognizer.examine(read_capture(stem))
        assert (sighting.turn_degrees < 22) == name.endswith("front")


def test_folder_without_landmarks_is_refused(test_data, tmp_path):
    with pytest.raises(BadInput, match=r"neutral-front\.tem"):
        write(tmp_path / "out", tmp_path, test_data)
