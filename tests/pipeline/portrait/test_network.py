import hashlib

import cv2
import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from device.demo.cast import SAMPLES
from pipeline.arrays import unit
from pipeline.captures.files import read_capture
from pipeline.errors import BadInput, Fault
from pipeline.inference import open_session
from pipeline.portrait import network, rewrite, sface
from pipeline.portrait.alignment import aligned_face
from pipeline.portrait.network import PortraitNetwork
from pipeline.portrait.prepare import prepare

POINTS = np.array([[38, 52], [74, 52], [56, 72], [42, 92], [71, 92]])
PORTRAIT = cv2.resize(read_capture(SAMPLES / "sample-a" / "00").portrait[30:-30, 20:-20], (112, 112))
FACE = aligned_face(PORTRAIT, POINTS)
POOL = "pooled = AveragePool <kernel_shape = [28, 28], strides = [28, 28]> ({}) y = Flatten (pooled)"


def toy(body=None, signature="(float[N, 3, 112, 112] x) => (float[N, 48] y)"):
    """A network whose embedding is the mean colour of each of 4 x 4 blocks."""
    body = body or POOL.format("x")
    weights = "<float half = {127.5}, float zero = {0}>"
    return parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> toy {signature} {weights} {{ {body} }}')


def loaded(model, folder):
    (folder / "source.onnx").write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    prepare(folder / "source.onnx", folder / "prepared.onnx")
    return PortraitNetwork(folder / "prepared.onnx")


def operators(path):
    return {node.op_type for node in onnx.load(path).graph.node}


@pytest.fixture(scope="module")
def published(test_data):
    return (test_data / "networks" / "face_recognition_sface_2021dec_int8bq.onnx").read_bytes()


@pytest.fixture(scope="module")
def published_embedding(published):
    model = onnx.load_from_string(published)
    del model.graph.input[1:]
    return unit(open_session(model.SerializeToString()).run(None, {"data": FACE.transpose(2, 0, 1)[None]})[0][0])


def test_prepared_sface_is_rewritten_and_agrees_with_the_published_file(published, published_embedding, tmp_path):
    prepared = loaded(published, tmp_path)
    assert (prepared.identity, prepared.is_sface) == (hashlib.sha256(published).hexdigest(), True)
    assert not operators(tmp_path / "prepared.onnx") & {"PRelu", "DequantizeLinear"}
    assert prepared.embed(PORTRAIT, POINTS) @ published_embedding > 0.98


def test_float_twin_of_sface_with_weights_listed_as_inputs(published, published_embedding, tmp_path, monkeypatch):
    twin = onnx.load_from_string(published)
    sface.fold_constants(twin)
    del twin.graph.input[1:]
    for tensor in twin.graph.initializer:
        twin.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
    monkeypatch.setattr(network, "SFACE_SHA256", {hashlib.sha256(twin.SerializeToString()).hexdigest()})
    assert loaded(twin, tmp_path).embed(PORTRAIT, POINTS) @ published_embedding > 0.98
    assert "PRelu" not in operators(tmp_path / "prepared.onnx")


def test_rewrite_that_disagrees_is_not_used(published, published_embedding, tmp_path, monkeypatch):
    monkeypatch.setattr(rewrite, "_HEADROOM", 0.1)
    assert loaded(published, tmp_path).embed(PORTRAIT, POINTS) == pytest.approx(published_embedding, abs=1e-4)


def test_sface_tells_real_people_apart_across_poses(published, test_data, tmp_path):
    prepared = loaded(published, tmp_path)
    rows = np.loadtxt(test_data / "kinect-faces" / "landmarks.csv", str, delimiter=",", skiprows=1)

    def embed(capture):
        at = {name: np.array([x, y], float) for _, name, x, y in rows[rows[:, 0] == capture]}
        eyes = [(at[f"{side}_eye_outer"] + at[f"{side}_eye_inner"]) / 2 for side in ("left", "right")]
        portrait = cv2.imread(test_data / "kinect-faces" / f"{capture}.portrait.png", cv2.IMREAD_UNCHANGED)
        return prepared.embed(portrait, np.array([*eyes, at["nose_tip"], at["mouth_left"], at["mouth_right"]]))

    gallery, probes = (
        np.array([embed(f"p{person:02}/{name}") for person in range(1, 18)]) for name in ("pose4-expr0", "pose3-expr1")
    )
    scores = probes @ gallery.T
    assert scores.diagonal().min() > scores[~np.eye(17, dtype=bool)].max()


@pytest.mark.parametrize(
    "body", [None, "same = Identity (x) less = Sub (same, half) scaled = Div (less, half) " + POOL.format("scaled")]
)
def test_arcface_style_network_sees_centred_rgb_whether_or_not_it_scales_its_own_input(body, tmp_path):
    prepared = loaded(toy(body), tmp_path)
    blocks = ((FACE - 127.5) / 127.5).reshape(4, 28, 4, 28, 3).mean(axis=(1, 3), dtype=float).transpose(2, 0, 1)
    embedding = prepared.embed(PORTRAIT, POINTS)
    assert not prepared.is_sface
    assert embedding.dtype == np.float32
    assert embedding == pytest.approx(unit(blocks.ravel()), abs=1e-4)


@pytest.mark.parametrize(
    ("portrait", "points"), [(PORTRAIT * 0, POINTS), (PORTRAIT | 255, POINTS), (PORTRAIT, POINTS * 0 + 50)]
)
def test_blank_portrait_or_collapsed_points_resemble_nothing(portrait, points, tmp_path):
    assert loaded(toy(), tmp_path).embed(portrait, points).tolist() == [0] * 48


def test_prepared_file_can_be_carried_to_another_site(tmp_path):
    first = loaded(toy(), tmp_path)
    assert loaded((tmp_path / "prepared.onnx").read_bytes(), tmp_path).identity == first.identity


def with_external_constant():
    model = toy("one = Constant <value = float {1}> () same = Mul (x, one) " + POOL.format("same"))
    tensor = model.graph.node[0].attribute[0].t
    tensor.CopyFrom(numpy_helper.from_array(np.ones(1, np.float32)))
    onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    return model


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (b"", "not an ONNX file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not an ONNX file"),
        (toy().SerializeToString()[:100], "only part of one"),
        (with_external_constant(), "weights in other files"),
        (toy(signature="(float[N, 3, 224, 224] x) => (float[N, 192] y)"), "input is N x 3 x 224 x 224"),
        (toy(signature="(float[1, 112, 112, 3] x) => (float[N, M] y)"), "input is 1 x 112 x 112 x 3"),
        (toy(signature="(float[N, 3, 112, 112] x) => (float[N, 48] y, float[N, 3, 4, 4] pooled)"), "2 output"),
        (toy("y = Unheard (x)"), "cannot run it"),
        (toy("y = Relu (x)", "(float[1, 3, 112, 112] x) => (float[1, 3, 112, 112] y)"), "output is 1 x 3 x 112 x 112"),
        (toy("flat = Mul (x, zero) " + POOL.format("flat")), "everyone would match"),
        (toy("huge = Div (x, zero) " + POOL.format("huge")), "not all finite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsuitable_file_is_refused_with_the_cause(model, cause, tmp_path):
    with pytest.raises(BadInput, match=rf"source\.onnx cannot be the portrait network: .*{cause}"):
        loaded(model, tmp_path)
    assert not (tmp_path / "prepared.onnx").exists()


def test_missing_or_oversized_file_is_refused(tmp_path):
    source = tmp_path / "source.onnx"
    with pytest.raises(BadInput, match="no such file"):
        prepare(source, tmp_path / "prepared.onnx")
    with source.open("wb") as file:
        file.truncate(300_000_001)
    with pytest.raises(BadInput, match="larger than 300 MB"):
        prepare(source, tmp_path / "prepared.onnx")


def test_prepared_file_that_is_changed_anywhere_cut_or_missing_is_a_fault(tmp_path):
    loaded(toy(), tmp_path)
    path = tmp_path / "prepared.onnx"
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flipped, whole[:-1], b"", toy().SerializeToString()]:
        path.write_bytes(damaged)
        with pytest.raises(Fault, match="is damaged"):
            PortraitNetwork(path)
    with pytest.raises(Fault, match="cannot be read"):
        PortraitNetwork(tmp_path / "absent.onnx")
