"""ONNX models, run on one core."""

import numpy as np
import onnxruntime

from pipeline.arrays import Array


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """One thread: these networks are too small to gain from a pool, and a pool spins while it waits."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Network:
    """A model with one input and one output, called on one example. It can be sent to another process."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        self._session = open_session(model)
        self._input = self._session.get_inputs()[0].name

    def __call__(self, example: Array) -> Array:
        return self._session.run(None, {self._input: example[None].astype(np.float32)})[0][0]

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Network, (self._model,)
