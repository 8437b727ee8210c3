"""The folder that holds one gate."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from device.settings import Settings
from pipeline import shipped, yaml_files
from pipeline.errors import BadInput


@dataclass(frozen=True)
class Site:
    root: Path

    @classmethod
    def named(cls, folder: Path | None) -> Self:
        """The site in this folder, whether or not it has been made yet."""
        if folder is None:
            raise BadInput("no site is named. Pass --site FOLDER, or set FACEGATE_SITE.")
        return cls(folder.absolute())

    @classmethod
    def open(cls, folder: Path | None) -> Self:
        site = cls.named(folder)
        if not site.settings_file.is_file():
            raise BadInput(f"{site.root} is not a site: it has no gate.yaml. Make one with `facegate init`.")
        return site

    def settings(self) -> Settings:
        # Read as the defaults, a file that a failed save has emptied would turn a card door into a face-only one.
        if self.settings_file.stat().st_size == 0:
            raise BadInput(f"{self.settings_file} is empty. Restore it, or at least write its mode.")
        return yaml_files.load(self.settings_file, Settings)

    def make_working_folders(self) -> None:
        """The site's group may write captures into spool/, and reach the sockets in run/."""
        for folder, mode in (self.spool_folder, 0o770), (self.run_folder, 0o750):
            if not folder.is_dir():
                folder.mkdir(exist_ok=True)
                folder.chmod(mode)

    @property
    def settings_file(self) -> Path:
        return self.root / "gate.yaml"

    @property
    def store_file(self) -> Path:
        return self.root / "store" / "gate.db"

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
