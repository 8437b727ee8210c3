"""Reading real captures, with every check, beside cv2.imread of their two images: in turn, in processor time.

python -m tests.benchmarks.reading DATA
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from pipeline.captures.files import captures_in, files_of, read_capture

FOLDERS = "structured-light-faces/p01", "mannequin", "kinect-faces/p01"
READS = 200


def main(data):
    for folder in FOLDERS:
        times_s = []
        for stem in np.resize(captures_in(data / folder), READS):
            images = [file for file in files_of(stem) if ".camera." not in file.name]
            start_s = time.process_time()
            height, width = read_capture(stem).range_mm.shape
            between_s = time.process_time()
            for image in images:
                cv2.imread(image, cv2.IMREAD_UNCHANGED)
            times_s.append((between_s - start_s, time.process_time() - between_s))
        ours, theirs = np.median(times_s, axis=0) * 1000
        print(f"{folder:28}{width:4} x {height:<4}{ours:6.2f} ms; cv2.imread {theirs:5.2f} ms{ours / theirs:6.2f} x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cv2.setNumThreads(1)
    main(parser.parse_args().data)
