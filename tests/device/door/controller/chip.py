"""No machine that runs the tests need have a GPIO chip, so a recorder stands in for gpiod's request.

Run as a program, this is `facegate` with a folder for a chip: an output is a file of its levels so far, and an
input is grounded while its file exists.
"""

from pathlib import Path
from unittest import mock

import gpiod
from gpiod.line import Bias, Direction, Value

from device.cli import main


def recorder():
    request = mock.create_autospec(gpiod.LineRequest, instance=True)
    request.history = []
    request.set_value.side_effect = lambda line, value: request.history.append(value)
    request.__exit__.side_effect = lambda *_: request.history.append("released")
    return request


def request_file(chip, config, consumer):
    [(line, settings)] = config.items()
    file, request = Path(chip, line), recorder()

    def drive(_, value):
        with file.open("a") as levels:
            levels.write(str(value.value ^ settings.active_low))

    def read(_):
        is_high = not file.exists() and settings.bias is Bias.PULL_UP  # A switch to ground makes the file.
        return Value(is_high ^ settings.active_low)

    request.set_value.side_effect, request.get_value.side_effect = drive, read
    if settings.direction is Direction.OUTPUT:
        drive(line, settings.output_value)
    return request


if __name__ == "__main__":
    gpiod.request_lines = mock.create_autospec(gpiod.request_lines, side_effect=request_file)
    main()
