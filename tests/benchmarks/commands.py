"""Every command that works on a site and ends by itself, on a small site and a large one, beside a running gate.

python -m tests.benchmarks.commands DATA [--people 100 50000] [--views 1]

The sites have synthetic templates, SFace, and as many entries in their log as people.
"""

import argparse
import resource
import shlex
import tempfile
import time
from contextlib import closing
from pathlib import Path

from device.cli.app import COMMANDS
from device.recognition import portrait_source
from tests.benchmarks import big_site
from tests.benchmarks.real_frames import SFACE
from tests.end_to_end.rig import Rig, sample

_SEALED = "--passphrase-file secret"
_FACE = shlex.join(map(str, sample("a")))
# In an order in which each can succeed.
WHILE_RUNNING = f"""
    --help
    status
    metrics
    clock
    open --reason timing
    claim p7
    people show p7
    people list
    people edit p7 --name Ada
    people suspend p8
    people resume p8
    people remove p9 --yes
    people import staff.csv
    log
    log --person p7
    log --verify
    log --csv
    access add staff
    access edit staff --hours 'mon-fri 08:00-18:00'
    access list
    access remove staff
    holidays add 2030-01-01
    holidays list
    holidays remove 2030-01-01
    lockdown
    lockdown --lift
    admins add ada --role owner --password-file secret
    admins add ben --role viewer --password-file secret
    admins edit ben --role manager
    admins list
    admins remove ben
    tokens add rota --role viewer
    tokens list
    tokens remove rota
    enroll pass --consent none --card 999999 --card-only
    enroll ada --consent none --from {_FACE}
    verify ada {_FACE}
    identify {_FACE}
    inspect {shlex.quote(str(sample("a")[0]))} --out seen.png
    doctor
    permissions
    export one.export ada {_SEALED}
    import one.export {_SEALED}
    backup site.backup {_SEALED}
    gates add lobby
    gates list
    gates remove lobby
"""
WHILE_STOPPED = f"""
    restore site.backup --yes {_SEALED}
"""


def timed(rig, script):
    """For each line, its time by the clock and the processor's."""
    for line in script.strip().splitlines():
        before, start_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        rig.run(*shlex.split(line), status=None)
        wall_s, after = time.perf_counter() - start_s, resource.getrusage(resource.RUSAGE_CHILDREN)
        yield line.strip(), (wall_s, sum(after[:2]) - sum(before[:2]))


def times_on(folder):
    (folder / "secret").write_text("a passphrase for timing")
    (folder / "staff.csv").write_text("person,name,consent\n" + "".join(f"s{n},Staff {n},form\n" for n in range(100)))
    with closing(Rig(folder)) as rig:
        gate = rig.start()
        found = dict(timed(rig, WHILE_RUNNING))
        gate.terminate(), gate.wait()
        return found | dict(timed(rig, WHILE_STOPPED))


def main(data, sizes, views):
    network, columns = portrait_source.obtain(str(data / SFACE)), []
    for people in sizes:
        with tempfile.TemporaryDirectory() as folder:
            big_site.build(Path(folder) / "site", people, network, decisions=people, captures=views)
            columns.append(times_on(Path(folder)))
    print(f"{'Seconds (of the processor)':40}" + "".join(f"{people:>9,} people" for people in sizes))
    for line in columns[0]:
        print(f"{line[:38]:40}" + "".join("{:9.2f} ({:.2f})".format(*column[line]) for column in columns))
    untimed = [name for name in COMMANDS if not any(f"{line} ".startswith(f"{name} ") for line in columns[0])]
    print(f"Not timed here: {', '.join(untimed)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--people", type=int, nargs="+", default=[100, 50_000])
    parser.add_argument("--views", type=int, default=1, help="of each person; an enrolment at a gate takes 5")
    given = parser.parse_args()
    main(given.data.absolute(), given.people, given.views)
