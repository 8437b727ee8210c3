"""Every command, in the order that --help shows them."""

import os

import typer

from device.cli import (
    calibrate,
    check,
    demo,
    door,
    enroll,
    evaluate,
    init,
    inspect,
    people,
    reproduce,
    sensor,
    stereo,
    training,
)
from device.cli.options import SITE_VARIABLE, SiteOption


def _pass_site_on(site: SiteOption = None) -> None:
    """A --site before the command reaches it as the variable does, so a --site after the command still wins."""
    if site:
        os.environ[SITE_VARIABLE] = str(site)


def _group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        callback=_pass_site_on,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


app = _group(
    "A door gate that recognises faces by shape and appearance.\n\n"
    "Exit status: 0 done or accepted, 1 rejected, 2 bad usage or input, 3 a fault."
)
for command in (
    demo.demo,
    init.init,
    door.run,
    enroll.enroll,
    check.verify,
    check.identify,
    door.claim,
    door.watch,
    calibrate.calibrate,
    init.portrait_model,
    inspect.inspect,
    evaluate.evaluate,
    reproduce.reproduce,
    training.train,
    training.simulate,
):
    app.command()(command)

_people = _group("List, show, suspend, resume or remove the people who are enrolled.")
_people.command("list")(people.list_people)
for action in people.show, people.suspend, people.resume, people.remove:
    _people.command()(action)
app.add_typer(_people, name="people")

_sensor = _group("Check, calibrate or record the sensor that gate.yaml names.")
for task in sensor.check, stereo.calibrate, sensor.record:
    _sensor.command()(task)
app.add_typer(_sensor, name="sensor")
