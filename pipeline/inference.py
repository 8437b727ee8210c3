"""ONNX models, run on one core."""

import onnxruntime


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """One thread: these networks are too small to gain from a pool, and a pool spins while it waits."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
