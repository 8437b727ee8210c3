"""A relay and switches on GPIO lines."""

import threading

import gpiod
from gpiod.line import Bias, Direction, Value

from device.door.controller.judge import Unlock
from device.site import BadInput, Fault


def _take_line(option: str, pin: str, settings: gpiod.LineSettings) -> tuple[gpiod.LineRequest, str]:
    """`pin` is CHIP:LINE, and the line a number or a name."""
    chip, _, line = pin.rpartition(":")
    if not (chip and line):
        raise BadInput(f"{option} is '{pin}'. Write CHIP:LINE, such as /dev/gpiochip0:17.")
    try:
        return gpiod.request_lines(chip, {line: settings}, consumer="facegate"), line
    except (OSError, ValueError, OverflowError) as error:
        raise BadInput(
            f"cannot take line {line} of {chip}: {error}. See the free lines with `gpioinfo`, "
            "and that you are in the chip's group."
        ) from None


class Switch:
    """Between its line and ground, so that a cut wire reads as an open switch."""

    def __init__(self, option: str, pin: str) -> None:
        pulled_up = gpiod.LineSettings(direction=Direction.INPUT, bias=Bias.PULL_UP, active_low=True)
        self._request, self._line = _take_line(option, pin, pulled_up)

    def is_closed(self) -> bool:
        try:
            return self._request.get_value(self._line) is Value.ACTIVE
        except OSError as error:
            raise Fault(f"line {self._line} cannot be read: {error}. Check its chip.") from None

    def close(self) -> None:
        self._request.release()


class Relay:
    def __init__(self, pin: str, active_low: bool, hold_s: float) -> None:
        self._hold_s = hold_s
        self._timer: threading.Timer | None = None
        self._fault: OSError | None = None
        # The line is shut from the moment that it becomes an output, so a start never clicks the relay.
        shut = gpiod.LineSettings(direction=Direction.OUTPUT, active_low=active_low, output_value=Value.INACTIVE)
        self._request, self._line = _take_line("--gpio", pin, shut)

    def open(self, unlock: Unlock) -> None:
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
