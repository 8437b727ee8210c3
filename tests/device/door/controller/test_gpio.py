import os
import signal
from contextlib import closing, nullcontext
from pathlib import Path
from unittest import mock

import gpiod
import pytest
from gpiod.line import Direction, Value

from device.door.client import GateAddress
from device.door.controller import controller
from device.door.controller.door import Door
from device.door.controller.gpio import Relay, Switch
from pipeline.errors import BadInput, Fault
from tests.device.door.controller.chip import recorder
from tests.device.door.controller.stamps import accept_of
from tests.device.waiting import until


@pytest.fixture
def line(monkeypatch):
    request = recorder()
    monkeypatch.setattr(gpiod, "request_lines", mock.create_autospec(gpiod.request_lines, return_value=request))
    return request


@pytest.fixture
def own_signal_handlers():
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    yield
    for number in controller.STOP_SIGNALS:
        signal.signal(number, handlers[number])


def test_line_is_taken_shut_and_shuts_again_with_no_help_from_the_loop(line):
    with closing(Relay("/dev/gpiochip0:17", active_low=True, hold_s=0.01)) as relay:
        shut = gpiod.LineSettings(direction=Direction.OUTPUT, active_low=True, output_value=Value.INACTIVE)
        assert gpiod.request_lines.call_args.args == ("/dev/gpiochip0", {"17": shut})
        relay.open(accept_of())
        until(lambda: line.history == [Value.ACTIVE, Value.INACTIVE])


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGTSTP", "an error"])
@pytest.mark.usefixtures("own_signal_handlers")
def test_open_relay_is_switched_off_and_released_however_the_controller_ends(line, ending):
    def open_relay(held):
        relay = held.enter_context(closing(Relay("chip:17", active_low=False, hold_s=60)))
        relay.open(accept_of())
        if ending == "an error":
            relay.poll = mock.Mock(side_effect=BrokenPipeError)
        else:
            os.kill(os.getpid(), signal.Signals[ending])
        return Door(relay, print, hold_s=60, held_open_s=30)

    with pytest.raises(BrokenPipeError) if ending == "an error" else nullcontext():
        controller.run_controller(lambda: GateAddress("main", Path("absent"), Path("absent")), open_relay, print)
    assert line.history == [Value.ACTIVE, Value.INACTIVE, "released"]


def test_line_that_cannot_be_switched_off_is_a_fault(line):
    line.set_value.side_effect = [None, OSError("No such device")]
    relay = Relay("chip:17", active_low=False, hold_s=0.01)
    relay.open(accept_of())
    with pytest.raises(Fault, match="could not be switched off"):
        until(relay.poll)


def test_gpiod_itself_refuses_a_file_that_is_no_chip(tmp_path):
    (tmp_path / "chip").touch()
    with pytest.raises(BadInput, match=r"cannot take line 17 of .*gpioinfo"):
        Relay(f"{tmp_path}/chip:17", active_low=False, hold_s=3)


def test_switch_that_cannot_be_read_is_a_fault(line):
    line.get_value.side_effect = OSError("No such device")
    with pytest.raises(Fault, match="line 27 cannot be read"):
        Switch("--contact", "chip:27").is_closed()
