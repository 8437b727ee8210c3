"""A relay on a GPIO line."""

import threading

import gpiod
from gpiod.line import Direction, Value

from device.door.controller.judge import Accept
from device.site import BadInput, Fault


class Relay:
    def __init__(self, pin: str, active_low: bool, hold_s: float) -> None:
        """`pin` is CHIP:LINE, and the line a number or a name."""
        chip, _, self._line = pin.rpartition(":")
        if not (chip and self._line):
            raise BadInput(f"--gpio is '{pin}'. Write CHIP:LINE, such as /dev/gpiochip0:17.")
        self._hold_s = hold_s
        self._timer: threading.Timer | None = None
        self._fault: OSError | None = None
        # The line is shut from the moment that it becomes an output, so a start never clicks the relay.
        shut = gpiod.LineSettings(direction=Direction.OUTPUT, active_low=active_low, output_value=Value.INACTIVE)
        try:
            self._request = gpiod.request_lines(chip, {self._line: shut}, consumer="facegate")
        except (OSError, ValueError, OverflowError) as error:
            raise BadInput(
                f"cannot take line {self._line} of {chip}: {error}. See the free lines with `gpioinfo`, "
                "and that you are in the chip's group."
            ) from None

    def open(self, accept: Accept) -> None:
        self._cancel_timer()
        self._request.set_value(self._line, Value.ACTIVE)
        # On a thread of its own, so that the door shuts even if the controller is stuck writing to its log.
        self._timer = threading.Timer(self._hold_s, self._shut)
        self._timer.start()

    def poll(self) -> None:
        if self._fault:
            raise Fault(f"line {self._line} could not be switched off: {self._fault}. Check the door.")

    def close(self) -> None:
        """A line that is merely released may keep its level."""
        self._cancel_timer()
        with self._request:
            self._request.set_value(self._line, Value.INACTIVE)

    def _shut(self) -> None:
        try:
            self._request.set_value(self._line, Value.INACTIVE)
        except OSError as error:
            self._fault = error

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
