import numpy as np

from pipeline import shipped
from pipeline.arrays import unit
from pipeline.bundle import Bundle
from pipeline.captures.files import read_capture
from pipeline.face import FaceFinder
from pipeline.frontal import COLUMNS, SHAPE_PLANES
from pipeline.inference import Network


def test_either_side_of_a_real_face_tells_whose_shape_it_is(test_data):
    bundle = Bundle.load(shipped.MODELS)
    finder, network = FaceFinder(bundle), Network(bundle["shape.onnx"])

    def embeddings(capture, unseen):
        found = []
        for person in range(1, 18):
            face = finder.nearest(read_capture(test_data / "kinect-faces" / f"p{person:02}" / capture))
            planes = face.frontal.planes[SHAPE_PLANES].copy()
            planes[0, :, unseen], planes[1, :, unseen] = 128, 0
            found.append(network(planes)[:-1])
        return unit(found - np.mean(found, axis=0))

    left = embeddings("pose3-expr2", unseen=slice(COLUMNS // 2 + 4, None))
    right = embeddings("pose5-expr2", unseen=slice(COLUMNS // 2 - 4))
    assert np.count_nonzero((left @ right.T).argmax(axis=1) == np.arange(17)) >= 12
