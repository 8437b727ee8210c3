"""The folder that holds one gate."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from device.site.errors import Forbidden
from device.site.switch import finish_interrupted_restore
from pipeline import shipped
from pipeline.errors import BadInput

# Where `facegate service install` makes the site.
SERVICE_SITE = Path("/var/lib/facegate")

FileStamp = tuple[int, int] | None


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
            raise Forbidden(f"you may not enter the site {site.root}. Use sudo, or join one of its groups.")
        if not site.settings_file.is_file():
            raise BadInput(f"{site.root} is not a site: it has no gate.yaml. Make one with `facegate init`.")
        return site

    @property
    def settings_file(self) -> Path:
        return self.root / "gate.yaml"

    @property
    def store_file(self) -> Path:
        return self.root / "store" / "gate.db"

    @property
    def journal_file(self) -> Path:
        """Outside the store's folder, so that it outlasts that."""
        return self.root / "withdrawals"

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
    def words_file(self) -> Path:
        return self.root / "kiosk-words.yaml"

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


def file_stamp(file: os.DirEntry[str] | Path) -> FileStamp:
    """Differs once the file has been written, replaced or deleted."""
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_ctime_ns  # Unlike its date, a file's ctime cannot be put back.
