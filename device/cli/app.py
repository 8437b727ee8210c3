"""Every command, in the order that --help shows them."""

from device.cli import (
    archives,
    calibrate,
    check,
    controller,
    demo,
    door,
    enroll,
    evaluate,
    health,
    init,
    inspect,
    kiosk,
    log,
    people,
    reproduce,
    sensor,
    stereo,
    training,
)
from device.cli.groups import group

app = group(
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

for module in people, log, archives, health, controller, kiosk:
    app.add_typer(module.commands)

_sensor = group("Check, calibrate or record the sensor that gate.yaml names.")
for task in sensor.check, stereo.calibrate, sensor.record:
    _sensor.command()(task)
app.add_typer(_sensor, name="sensor")
