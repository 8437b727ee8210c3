"""Mutated backups and exports, given to a site that has since erased ada. Each trial returns whether it was refused."""

import shutil

from device.admin.archives.sealing import Sealed, seal
from device.site.folder import Site
from tests.end_to_end.rig import sample
from tests.soak.command import facegate
from tests.soak.mutating import mutated
from tests.soak.sites import PASSPHRASE, contents, copy_of, enrolment, sealed_with

REFUSED = 2


class Archives:
    def __init__(self, first):
        self._first = first
        self._later = shutil.copytree(first, first.with_name("later"))
        facegate(self._later, "people", "remove", "ada", "--yes")
        self._held = contents(self._later)

        source = shutil.copytree(first, first.with_name("source"))
        Site(source).settings_file.write_text("mode: identify\n")  # With no path in it that a mutation could bend.
        facegate(source, *enrolment("cleo", [0]), "--card", 17, "--until", "2099-12-31", "--hours", "Mon 08:00-09:00")
        self._originals = {"restore": first.with_name("backup"), "import": first.with_name("export")}
        for file in self._originals.values():
            facegate(source, file.name, file, *sealed_with(first))

    def outside_seal(self, rng):
        command, original = rng.choice(list(self._originals.items()))
        with copy_of(self._later) as rig:
            (rig.folder / "mutant").write_bytes(mutated(original.read_bytes(), rng))
            facegate(rig.site, command, rig.folder / "mutant", *sealed_with(self._first), status=[REFUSED])
            assert contents(rig.site) == self._held
        return True

    def inside_seal(self, rng):
        """As from a damaged gate, or someone with the passphrase. What is still sound may be taken."""
        command, original = rng.choice(list(self._originals.items()))
        with original.open("rb") as file:
            records = list(Sealed(file, PASSPHRASE))
        # The store is one record of a backup's nine or so, and holds nearly all that there is to get wrong.
        at = rng.choice([rng.randrange(len(records)), len(records) - 1])
        records[at : at + 1] = rng.choice([[mutated(records[at], rng)]] * 8 + [[], [records[at]] * 2])
        is_new_machine = command == "restore" and rng.random() < 0.5
        with copy_of(self._first.with_name("nothing") if is_new_machine else self._later) as rig:
            with (rig.folder / "mutant").open("wb") as file:
                seal(file, PASSPHRASE, records)
            ended = facegate(rig.site, command, rig.folder / "mutant", *sealed_with(self._first), status=[0, REFUSED])
            if not is_new_machine:
                found = contents(rig.site)
                assert "ben" in found["people"] and found["erasures"] == self._held["erasures"], found
                assert found == self._held or command == "import" or ended.status == 0, "refused, yet changed"
            facegate(rig.site, "identify", *sample("d", [0]), status=[1, 2, 3])
        return ended.status == REFUSED
