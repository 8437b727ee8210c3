"""A driver whose camera does what a file tells it. Each frame's content is the driver's process number."""

import ctypes
import itertools
import os
import time

from device.sensors.camera import Exposure
from pipeline.errors import Fault


def reset(orders):
    orders.write_text("live")
    raise Fault("it has been reset.")


def frames(orders):
    if orders.read_text() == "slow":
        time.sleep(1.5)
    for number in itertools.count():
        match order := orders.read_text():
            case "unplugged":
                raise Fault("the cable is out.")
            case "crashed":
                os._exit(9)
            case "hung":
                ctypes.PyDLL(None).sleep(60)  # With Python's lock held, as an SDK might.
        seen = {
            "frozen": (1, 2),
            "half frozen": (number, 2),
            "cycling": (number % 4, -(number % 4)),
            "no range": (number, None),
        }
        yield Exposure(content=os.getpid(), taken_s=time.monotonic(), fingerprint=seen.get(order, (number, -number)))
        time.sleep(0.02)
