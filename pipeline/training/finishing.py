"""From a network as it was trained to the form that the gate runs."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from pipeline.arrays import Array

_EXAMPLES = 400


class _Examples(CalibrationDataReader):
    def __init__(self, planes: Array) -> None:
        self._planes = iter(planes[:: max(len(planes) // _EXAMPLES, 1)])

    def get_next(self) -> dict[str, Array] | None:
        return next(({"planes": each[None].astype(np.float32)} for each in self._planes), None)


def in_bytes(network: bytes, planes: Array) -> bytes:
    """Two to three times as fast, where the processor has instructions for it. `planes` give each layer's range."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "network.onnx")
        logging.getLogger().addFilter(_is_not_advice)
        quantize_static(
            onnx.load_from_string(network),
            target,
            _Examples(planes),
            op_types_to_quantize=["Conv", "Add", "Relu", "Gemm", "Flatten"],
            per_channel=True,
            reduce_range=True,  # With all 8 bits in the weights, sums overflow on x86 processors that lack VNNI.
            activation_type=QuantType.QUInt8,
        )
        return target.read_bytes()


def _is_not_advice(record: logging.LogRecord) -> bool:
    """The quantiser asks for layers to be folded first, which the export has done."""
    return "pre-processing before quantization" not in record.getMessage()
