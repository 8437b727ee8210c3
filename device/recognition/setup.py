"""The recogniser as a site has set it up. Nothing here touches the store."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from device.recognition import portrait_model
from device.site import Fault, FileStamp, Site, file_stamp
from device.site.settings import Settings, read_settings
from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.cues import Cues
from pipeline.matching.calibration import Calibration
from pipeline.recognizer import Recognizer

log = logging.getLogger(__name__)

Revision = frozenset[FileStamp]


@dataclass(frozen=True, kw_only=True)
class Setup:
    settings: Settings
    recognizer: Recognizer
    calibration: Calibration | None  # None: the bundle's own
    revision: Revision = frozenset()  # of the site's files, as they were loaded

    @classmethod
    def load(
        cls,
        site_folder: Path | None,
        methods: Sequence[str] = (),
        landmark_cues: Cues = "both",
    ) -> Self:
        """Without a site: the bundled models, the default settings and no portrait network."""
        if site_folder is None:
            recognizer = Recognizer(Bundle.load(shipped.MODELS), None, methods, landmark_cues)
            return cls(settings=Settings(), recognizer=recognizer, calibration=None)
        site = Site.open(site_folder)
        return cls.of(site, read_settings(site), methods, landmark_cues)

    @classmethod
    def of(cls, site: Site, settings: Settings, methods: Sequence[str] = (), landmark_cues: Cues = "both") -> Self:
        loaded = revision(site)
        recognizer = Recognizer(
            Bundle.load(site.bundle_folder),
            portrait_model.load(site),
            methods,
            landmark_cues,
            method=settings.method,
            extra_channels=settings.extra_channels,
            shape_alone=settings.shape_alone,
        )
        return cls(
            settings=settings, recognizer=recognizer, calibration=_calibration(site, recognizer), revision=loaded
        )


def revision(site: Site) -> Revision:
    """A value that changes when any of the site's models or its calibration does. It takes about 0.1 ms."""
    files: list[os.DirEntry[str] | Path] = [site.calibration_file]
    for folder in site.bundle_folder, site.portrait_folder:
        with suppress(FileNotFoundError):
            files += [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    return frozenset(map(file_stamp, files))


def _calibration(site: Site, recognizer: Recognizer) -> Calibration | None:
    calibration = None
    if site.calibration_file.exists():
        try:
            calibration = Calibration.model_validate_json(site.calibration_file.read_bytes())
        except ValidationError:
            raise Fault(f"{site.calibration_file} is damaged. Delete it, then run `facegate calibrate`.") from None
        if calibration.model_hash != recognizer.model_hash:
            log.warning("the site's calibration was made for other models and is ignored. Run `facegate calibrate`.")
            calibration = None
    if recognizer.uncalibrated(calibration):
        log.warning("this portrait model is not SFace, and counts for nothing until you run `facegate calibrate`.")
    return calibration
