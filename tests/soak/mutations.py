"""Mutated captures, configs, archives and control messages. None may crash or hang anything, or open the door."""

import random

from tests.end_to_end.rig import sample
from tests.soak.bad_archives import Archives
from tests.soak.bad_files import Files
from tests.soak.bad_messages import Messages
from tests.soak.command import facegate
from tests.soak.sites import copy_of, first_site, reload

FULL_SIZE = 10_000


def run(size, tally):
    with first_site() as first, copy_of(first) as rig:
        gate = rig.start()
        files, messages, archives = Files(first, rig, gate), Messages(rig), Archives(first)
        shares_of_20 = {
            "captures": (4, files.capture),
            "meshes": (1, files.mesh),
            "configs": (2, files.settings),
            "staff lists": (1, files.staff_list),
            "archives": (1, archives.outside_seal),
            "archives inside the seal": (2, archives.inside_seal),
            "messages": (8, messages.request),
            "connections": (1, messages.connection),
        }
        turns = [(kind, attempt) for kind, (share, attempt) in shares_of_20.items() for _ in range(share)]
        refused = 0
        for seed in range(size):
            kind, attempt = turns[seed % len(turns)]
            with tally.case(f"{kind}, seed {seed}"), rig.log.open() as log:
                log.seek(rig.log.stat().st_size)
                tally.counts[kind] += 1
                refused += attempt(random.Random(seed))
                assert "Traceback" not in (said := log.read()), said
            assert gate.poll() is None, f"the gate died at seed {seed}"
        tally.counts.update({"refused": refused, "read": size - refused})
        # The log, since a subscriber can miss what is said while a reload renews the sockets.
        assert not facegate(rig.site, "log", "--kind", "accept", "--json").json()
        assert 'facegate_alarms_total{reason="fault"}' not in facegate(rig.site, "metrics").out
        reload(rig, gate, b"mode: identify")
        rig.catch_up()
        rig.drop(sample("a"))
        rig.hear("decision", decision="accept", person="ada")
