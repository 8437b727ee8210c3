"""The folder that holds one gate."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from device.archives.switch import finish_interrupted_restore
from pipeline import shipped
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.settings import Settings

# Where `facegate service install` makes the site.
SERVICE_SITE = Path("/var/lib/facegate")
# All that a file with no text may hold, in UTF-8 or UTF-16.
_BLANKS = codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n"


@dataclass(frozen=True)
class Site:
    root: Path

    @classmethod
    def named(cls, folder: Path | None) -> Self:
        """The site in this folder, whether or not it has been made yet."""
        if folder is None and not SERVICE_SITE.is_dir():
            raise BadInput("no site is named. Pass --site FOLDER, or set FACEGATE_SITE.")
        root = (folder or SERVICE_SITE).absolute()
        finish_interrupted_restore(root)
        return cls(root)

    @classmethod
    def open(cls, folder: Path | None) -> Self:
        site = cls.named(folder)
        if site.root.is_dir() and not os.access(site.root, os.X_OK):
            raise BadInput(f"you may not enter the site {site.root}. Use sudo, or join one of its groups.")
        if not site.settings_file.is_file():
            raise BadInput(f"{site.root} is not a site: it has no gate.yaml. Make one with `facegate init`.")
        return site

    def settings(self) -> "Settings":
        # pydantic is slow to load, and many commands need only the paths.
        from device.settings import Settings
        from pipeline import yaml_files

        with self.settings_file.open("rb") as file:
            is_blank = not file.read(yaml_files.MAX_BYTES).strip(_BLANKS)
        # Read as the defaults, a file that a failed save has emptied would turn a card door into a face-only one.
        if is_blank:
            raise BadInput(f"{self.settings_file} is empty. Restore it, or at least write its mode.")
        return yaml_files.load(self.settings_file, Settings)

    @property
    def settings_file(self) -> Path:
        return self.root / "gate.yaml"

    @property
    def store_file(self) -> Path:
        return self.root / "store" / "gate.db"

    @property
    def keys_folder(self) -> Path:
        return self.root / "keys"

    @property
    def key_file(self) -> Path:
        return self.keys_folder / "store.key"

    @property
    def calibration_file(self) -> Path:
        return self.root / "calibration.json"

    @property
    def rig_file(self) -> Path:
        return self.root / "stereo.yaml"

    @property
    def bundle_folder(self) -> Path:
        own = self.root / "models"
        return own if (own / "manifest.json").exists() else shipped.MODELS

    @property
    def portrait_folder(self) -> Path:
        """Apart from models/, so that a retrained bundle can replace that folder whole."""
        return self.root / "portrait"

    @property
    def portrait_choice_file(self) -> Path:
        return self.portrait_folder / "choice.json"

    @property
    def spool_folder(self) -> Path:
        return self.root / "spool"

    @property
    def run_folder(self) -> Path:
        return self.root / "run"

    @property
    def status_socket(self) -> Path:
        return self.run_folder / "stat.sock"
