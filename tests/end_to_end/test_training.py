"""`train` without the networks, and the methods from what it writes."""

import shutil

import pytest

from pipeline import shipped
from pipeline.bundle import Bundle
from tests.end_to_end.rig import SAMPLES

METHODS = ["gabor-fusion-paths", "wavelets", "wavelets-by-score", "contours", "contours-by-score"]
METHODS += ["eigen-fusion", "fisher-fusion"]


@pytest.fixture
def simulation(test_data):
    heads = test_data / "head-model" / "ict_facekit_light.npz"
    return "--head-model", heads, "--skin-textures", test_data / "skin-textures"


def test_projections_learned_anew_beside_the_kept_networks_recognise_unseen_people(bare, simulation):
    bare.run("init", "--portrait-model", "none")
    out = bare.site / "models"
    bare.run("train", out, "--keep-networks", shipped.MODELS, *simulation, "--effort", 0.03, "--lda", "pca-lda")

    before, after = Bundle.load(shipped.MODELS), Bundle.load(out)
    changed = {name for name in after.files if after.files[name] != before.files.get(name)}
    assert changed == {"calibration.json", *(name for name in after.files if name.endswith(".lda.onnx"))}
    assert after.origin.endswith("by pca-lda LDA")
    figures = bare.json("evaluate", SAMPLES, *(word for method in METHODS for word in ("--method", method)))
    # Chance is one in five.
    assert [method for method in METHODS if figures["methods"][method]["fused"]["rank_1"]["value"] < 0.6] == []


def test_an_unknown_variant_and_a_folder_that_is_no_bundle_are_refused(bare):
    errors = bare.run("train", "out", "--dataset", SAMPLES, "--lda", "quadratic", status=2).stderr
    assert all(word in errors for word in ("quadratic", "null-space"))
    errors = bare.run("train", "out", "--dataset", SAMPLES, "--keep-networks", SAMPLES, status=2).stderr
    assert "manifest.json" in errors
    assert not (bare.folder / "out").exists()


def test_projections_learned_from_a_dataset_recognise_other_people(bare, test_data):
    bare.run("init", "--portrait-model", "none")
    for number in range(1, 18):
        source = test_data / "kinect-faces" / f"p{number:02}"
        shutil.copytree(source, bare.folder / "faces" / source.name, ignore=shutil.ignore_patterns("*expr[013-5]*"))
    shutil.copy(test_data / "kinect-faces" / "camera.yaml", bare.folder / "faces")
    bare.run("train", bare.site / "models", "--dataset", "faces")
    assert "17 people of a dataset" in Bundle.load(bare.site / "models").origin
    assert bare.json("evaluate", SAMPLES)["methods"]["gate"]["fused"]["rank_1"]["value"] >= 0.6
