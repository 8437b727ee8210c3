"""The soak trials, a line each. Any breach makes the exit status 1."""

import argparse
import gc
import multiprocessing
import sys
import time
from itertools import chain

from threadpoolctl import threadpool_limits

from tests.soak import kills, mutations, outages, oversize, spellings
from tests.soak.endurance import Endurance
from tests.soak.hub_faults import HubFaults
from tests.soak.tally import Tally

TRIALS = {
    "kills": kills,
    "outages": outages,
    "endurance": Endurance(joined=False),
    "endurance-joined": Endurance(joined=True),
    "mutations": mutations,
    "oversize": oversize,
    "spellings": spellings,
    "hub": HubFaults(on_postgres=False),
    "hub-postgres": HubFaults(on_postgres=True),
}


def run_trial(name, size):
    tally, began_s = Tally(), time.monotonic()
    with tally.case("the trial stopped"):
        TRIALS[name].run(size or TRIALS[name].FULL_SIZE, tally)
    print(f"{name}, {time.monotonic() - began_s:.0f} s: {tally}", flush=True)
    sys.exit(bool(tally.breaches))


def side_by_side(names, size):
    """Whether all held."""
    trials = [multiprocessing.get_context("fork").Process(target=run_trial, args=(name, size)) for name in names]
    for trial in trials:
        trial.start()
    for trial in trials:
        trial.join()
    return all(trial.exitcode == 0 for trial in trials)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("trial", nargs="?", choices=TRIALS, help="left out, all of them")
    parser.add_argument("size", nargs="?", type=int, help="left out, the full size")
    wanted = parser.parse_args()
    threadpool_limits(1)
    gc.freeze()  # Or each forked command would spend longer on copying pages than on its work.
    # Those that are timed go first, by themselves.
    timed = [["oversize"], ["hub", "hub-postgres"]]
    rounds = [[wanted.trial]] if wanted.trial else [*timed, [name for name in TRIALS if name not in chain(*timed)]]
    held = [side_by_side(names, wanted.size) for names in rounds]
    sys.exit(not all(held))


main()
