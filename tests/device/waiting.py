import time

from tests.end_to_end.rig import PATIENCE_S


def until(step):
    """Repeats `step` until it returns something."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := step()):
        assert time.monotonic() < deadline_s
        time.sleep(0.005)
    return result
