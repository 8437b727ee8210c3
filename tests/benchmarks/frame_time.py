"""The median time from a frame in memory to its template, on one core, for each method.

python tests/benchmarks/frame_time.py FOLDER
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.captures.files import find_captures, read_capture
from pipeline.methods import METHODS
from pipeline.recognizer import Recognizer


def median_ms(recognizer, captures):
    times_s = []
    for capture in captures:
        start_s = time.thread_time()
        recognizer.examine(capture)
        times_s.append(time.thread_time() - start_s)
    return 1000 * np.median(times_s)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    bundle, captures = Bundle.load(shipped.MODELS), [read_capture(stem) for stem in find_captures([given.folder])]
    for method in METHODS:
        print(f"{method:28}{median_ms(Recognizer(bundle, methods=[method]), captures):5.1f} ms")
