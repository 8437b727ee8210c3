"""Mutated files, given to the commands and to a running gate. Each trial returns whether its file was refused."""

import shutil

from device.site.folder import Site
from device.site.settings import Settings, read_settings
from pipeline import shipped
from tests.end_to_end.rig import put, sample
from tests.meshes import RAMP_FILES
from tests.soak.command import facegate
from tests.soak.mutating import mutated, mutated_pixels, mutated_png
from tests.soak.sites import copy_of, reload

REJECTED, REFUSED = 1, 2
_CAMERAS = b"fx: 350\nfy: 350\ncx: 59.5\ncy: 69.5\nrange_unit_mm: 1\n", b"pixel_mm: 1.8\nnearer_is_larger: false\n"
_CAPTURE_CHANGES = {
    "camera.yaml": [mutated],
    "portrait.jpg": [mutated, mutated_pixels],
    "range.png": [mutated, mutated_png, mutated_pixels],
}
_STAFF = b"person,name,card,consent,from,until,hours\nzoe,Zoe Q,17,form 2,2027-03-14,31 Dec 2030,Mon-Fri 22:00-06:00\n"
# A mutation of these could name a socket, port, device or group that is not the trial's own.
_OUTWARD_SETTINGS = {"door", "metrics_port", "sensor", "groups"}


class Files:
    def __init__(self, first, rig, gate):
        self._first = first
        self._rig = rig
        self._gate = gate
        self._folder = rig.folder / "mutant"
        lines = (shipped.CONFIG / "gate.yaml").read_bytes().splitlines(keepends=True)
        self._settings = b"".join(line for line in lines if line.strip() and b"#" not in line)

    def capture(self, rng):
        """A stranger's."""
        stem = sample(rng.choice("cde"), [rng.randrange(6)])[0]
        files = {"camera.yaml": rng.choice(_CAMERAS)}
        files |= {kind: stem.with_name(f"{stem.name}.{kind}").read_bytes() for kind in ("portrait.jpg", "range.png")}
        kind, change = rng.choice([(kind, change) for kind, some in _CAPTURE_CHANGES.items() for change in some])
        files[kind] = change(files[kind], rng)
        paths = self._write({f"mutant.{kind}": content for kind, content in files.items()})
        ended = facegate(self._first, "identify", self._folder, status=[REJECTED, REFUSED])
        for path in paths:
            put(path, self._rig.spool / path.name)
        self._pass_a_stranger()
        for path in paths:  # The gate would keep one that it cannot read for ten seconds.
            (self._rig.spool / path.name).unlink(missing_ok=True)
        return ended.status == REFUSED

    def mesh(self, rng):
        name = rng.choice([*RAMP_FILES, "ramp.obj", "ramp.obj"])
        self._write(RAMP_FILES | {name: mutated(RAMP_FILES[name], rng)})
        return "no face" not in facegate(self._first, "identify", self._folder, status=[REFUSED]).err

    def settings(self, rng):
        content = mutated(self._settings, rng)
        with copy_of(self._first) as copy:
            Site(copy.site).settings_file.write_bytes(content)
            ended = facegate(copy.site, "identify", *sample("d", [0]), status=[REJECTED, REFUSED])
            if ended.status == REFUSED or _stays_within(read_settings(Site(copy.site))):
                is_taken, words = reload(self._rig, self._gate, content)
                assert is_taken == (ended.status != REFUSED), (words, ended)
                self._pass_a_stranger()
        return ended.status == REFUSED

    def staff_list(self, rng):
        [path] = self._write({"staff.csv": mutated(_STAFF, rng)})
        with copy_of(self._first) as copy:
            ended = facegate(copy.site, "people", "import", path, status=[0, REFUSED])
            facegate(copy.site, "people", "list")
        return ended.status == REFUSED

    def _pass_a_stranger(self):
        """Once it has gone from the spool, the gate has tried all that came before it."""
        self._rig.drop(sample("e", [0]))
        self._rig.wait_for_empty_spool("[0-9]*")

    def _write(self, files):
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        for name, content in files.items():
            (self._folder / name).write_bytes(content)
        return [self._folder / name for name in files]


def _stays_within(settings):
    return settings.model_dump(include=_OUTWARD_SETTINGS) == Settings().model_dump(include=_OUTWARD_SETTINGS)
