"""The folder that holds one gate."""

import os
from pathlib import Path
from typing import Self

from device.site.errors import Forbidden
from device.site.switch import finish_interrupted_restore
from pipeline import shipped
from pipeline.errors import BadInput

# Where `facegate service install` makes the site.
SERVICE_SITE = Path("/var/lib/facegate")

FileStamp = tuple[int, int] | None


class Site:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.settings_file = root / "gate.yaml"
        self.calibration_file = root / "calibration.json"
        self.rig_file = root / "stereo.yaml"
        self.words_file = root / "kiosk-words.yaml"
        self.store_file = root / "store" / "gate.db"
        # Only where the directory is in PostgreSQL. No backup holds it, so a restore can move the directory.
        self.database_url_file = root / "store" / "database.url"
        self.authority_file = root / "hub.pem"
        self.journal_file = root / "withdrawals"  # Outside the store's folder, so that it outlasts that.
        self.controllers_folder = root / "store" / "controllers"  # an empty file for each that has ever reported
        self.spool_folder = root / "spool"

        self.keys_folder = root / "keys"
        self.key_file = self.keys_folder / "store.key"
        self.authority_key_file = self.keys_folder / "hub.key"
        self.pairings_file = self.keys_folder / "pairings.json"

        # Apart from models/, so that a retrained bundle can replace that folder whole.
        self.portrait_folder = root / "portrait"
        self.portrait_choice_file = self.portrait_folder / "choice.json"

        self.run_folder = root / "run"
        self.gate_lock_file = self.run_folder / "gate.lock"
        self.hub_lock_file = self.run_folder / "hub.lock"
        self.lease_file = self.run_folder / "loan.lock"
        self.claim_socket = self.run_folder / "ctl.sock"
        self.open_socket = self.run_folder / "open.sock"
        self.report_socket = self.run_folder / "rep.sock"
        self.status_socket = self.run_folder / "stat.sock"
        self.screen_socket = self.run_folder / "page.sock"
        self.gate_view_socket = self.run_folder / "view.sock"
        self.enrolment_view_socket = self.run_folder / "sit.sock"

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
    def has_store(self) -> bool:
        return self.store_file.exists() or self.database_url_file.exists()

    @property
    def bundle_folder(self) -> Path:
        own = self.root / "models"
        return own if (own / "manifest.json").exists() else shipped.MODELS


def file_stamp(file: os.DirEntry[str] | Path) -> FileStamp:
    """Differs once the file has been written, replaced or deleted."""
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_ctime_ns  # Unlike its date, a file's ctime cannot be put back.
