"""The system that is installed on: this one, or an image of one in a folder."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from device.site import Fault


class Step(NamedTuple):
    """A dry run tells the words, and leaves the action undone."""

    words: str
    action: Callable[[], object]


@dataclass(frozen=True)
class Machine:
    root: Path

    @property
    def is_live(self) -> bool:
        return self.root.resolve() == Path("/")

    @property
    def now(self) -> list[str]:
        """The option with which systemctl also stops a unit. In an image, none runs."""
        return ["--now"] if self.is_live else []

    def at(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def ids(self, table: str) -> dict[str, int]:
        """From /etc/passwd or /etc/group. The C library would look at this machine's, even for an image."""
        rows = (line.split(":") for line in self.at(Path("/etc", table)).read_text().splitlines())
        return {row[0]: int(row[2]) for row in rows if len(row) > 2 and row[2].isdecimal()}

    def writing(self, path: Path, text: str) -> Step:
        target = self.at(path)
        replaces = target.is_file() and target.read_text() != text

        def write() -> None:
            target.parent.mkdir(parents=True, exist_ok=True)
            if replaces:
                target.replace(f"{target}.old")
            target.write_text(text)

        return Step(f"write {target}" + (f", keeping the one there as {target.name}.old" if replaces else ""), write)

    def running(self, program: str, *arguments: str) -> Step:
        command = [program, *([] if self.is_live else [f"--root={self.root}"]), *arguments]

        def run() -> None:
            try:
                subprocess.run(command, check=True, capture_output=True, text=True)
            except subprocess.CalledProcessError as failure:
                raise Fault(f"`{' '.join(command)}` failed: {failure.stderr.strip()} Mend that, and repeat.") from None

        return Step(f"run {' '.join(command)}", run)
