"""Files as people save them. Each must give just what the clean file gives, or an error that names it."""

import shutil
from functools import partial

from pipeline.captures.dataset import Dataset
from pipeline.errors import BadInput
from tests.end_to_end.rig import SAMPLES
from tests.soak import saving
from tests.soak.command import facegate
from tests.soak.sites import copy_of, first_site, reload

# No value is a default, so that a line that is passed over shows.
GATE = """\
gate: Süd
mode: verify
zone:
  near_mm: 250.5
  far_mm: 1100
false_accept_rate: 1 in 100,000
shape_alone: true
time_zone: Europe/Paris
retention_days: 1500
"""
CAMERA = "fx: 350.5\nfy: 349.5\ncx: 58.5\ncy: 70.5\nrange_unit_mm: 1.02\n"
GALLERY = "sample-a/01\nsample-b/00\nsample-b/02\n"
PROBES = "sample-a/02 sample-a/03\nsample-c/00\n"
LANDMARKS = "capture,landmark,x,y\nsample-a/00,nose_tip,59.5,70.25\nsample-b/01,nose_tip,61,7\n"
EXPRESSIONS = "capture,expression\nsample-a/00,neutral\nsample-b/01,smiling\n"
ROSTER = """\
person,name,card,consent,from,until,hours,captures
zoe,"Quill, Zoë",5822,form 1,2027-03-04,2031-12-31,Mon-Fri 08:00-17:30,
yann,Yann,123456789012,form 2,,2030-01-02,,card-only
"""
FULL_SIZE = max(map(len, [saving.YAML, saving.LIST, saving.ROSTER]))  # ways of saving each file


class Refused(Exception):
    """Its arguments are the error, then any rows that were loaded all the same."""


def run(size, tally):
    with first_site() as first, copy_of(first) as rig:
        (rig.site / "gate.yaml").write_text(GATE)
        gate = rig.start()
        dataset = shutil.copytree(SAMPLES, rig.folder / "dataset")
        files = {
            rig.site / "gate.yaml": (GATE, saving.YAML, partial(reloaded, rig, gate)),
            dataset / "camera.yaml": (CAMERA, saving.YAML, partial(scores, first)),
            dataset / "gallery.txt": (GALLERY, saving.LIST, listed),
            dataset / "probes.txt": (PROBES, saving.LIST, listed),
            dataset / "landmarks.csv": (LANDMARKS, saving.TABLE, listed),
            dataset / "expressions.csv": (EXPRESSIONS, saving.TABLE, listed),
            rig.folder / "staff.csv": (ROSTER, saving.ROSTER, partial(imported, first)),
        }
        for path, (clean, ways, read) in files.items():
            path.write_text(clean)
            meant = read(path)
            for way, save in list(ways.items())[:size]:
                if (saved := save(clean)) != clean:
                    path.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
                    with tally.case(f"{path.name} with {way}"):
                        tally.counts["files"] += 1
                        tally.counts[outcome(read, path, meant)] += 1
            path.write_text(clean)


def outcome(read, path, meant):
    try:
        found = read(path)
    except Refused as refusal:
        words, *loaded = refusal.args
        assert path.name in words and all(row in meant for row in loaded), refusal
        return "refused by name"
    assert found == meant, f"misread as {found}, not {meant}"
    return "read as the clean one"


def reloaded(rig, gate, path):
    """What the gate says has changed since the clean file."""
    content = path.read_bytes()
    reload(rig, gate, GATE.encode())
    is_taken, words = reload(rig, gate, content)
    if not is_taken:
        raise Refused(words)
    return words


def scores(site, path):
    ended = facegate(site, "identify", path.parent / "sample-a" / "01", "--json", status=[0, 1, 2])
    if ended.status == 2:
        raise Refused(ended.err)
    return ended.json()


def listed(path):
    """As `evaluate` reads them. Its scores would not show a landmark or an expression."""
    try:
        dataset = Dataset.open(path.parent)
    except BadInput as error:
        raise Refused(str(error)) from None
    return dataset.gallery, sorted(set(dataset.attempts)), dataset.landmarks, dataset.expressions


def imported(first, path):
    with copy_of(first) as rig:
        ended = facegate(rig.site, "people", "import", path, status=[0, 2])
        people = [each | {"consent_time": None} for each in facegate(rig.site, "people", "list", "--json").json()]
    if ended.status == 2:
        raise Refused(ended.err, *people)
    return people
