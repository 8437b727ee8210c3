"""What is known of each channel's scores. A score here is a cosine through Fisher's transform, so nearly normal."""

import hashlib
from typing import Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from pipeline.limits import MatchingLimits
from pipeline.methods import PORTRAIT_NETWORK

CALIBRATION_FILE = "calibration.json"
# For two channels that were never measured together.
_USUAL_CORRELATION = 0.4


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ChannelCalibration(_Checked):
    """The second name of a field is the one that 0.2.0 wrote."""

    # The mean cosine between strangers who share a site's sensor and light.
    impostor_mean: float = Field(ge=0, lt=1, validation_alias=AliasChoices("impostor_mean", "kinship"))
    # Of strangers' scores, once the site's mean face is taken away.
    impostor_std: float = Field(gt=0, validation_alias=AliasChoices("impostor_std", "spread"))
    separation: float = Field(ge=0)  # a member's mean z-score, at the typical quality
    typical_quality: float = Field(gt=0)
    equal_error_rate: float = Field(ge=0, le=1)


class Calibration(_Checked):
    model_hash: str = ""
    channels: dict[str, ChannelCalibration]
    correlations: dict[str, dict[str, float]]  # between two channels' scores for strangers

    def correlation(self, first: str, second: str) -> float:
        if first == second:
            return 1.0
        either_way = self.correlations.get(second, {}).get(first, _USUAL_CORRELATION)
        return self.correlations.get(first, {}).get(second, either_way)

    @classmethod
    def for_unknown_site(cls, file: bytes, limits: MatchingLimits, *, with_sface: bool) -> Self:
        """A bundle's calibration, held to what real faces bear out. Simulation has too few skins to measure SFace."""
        trained, channels = cls.model_validate_json(file), {}
        measured_on_real_faces = hashlib.sha256(file).hexdigest().startswith(limits.measured_with)
        for name, known in trained.channels.items():
            real = limits.prior(name)
            std = real.std if measured_on_real_faces and name in limits.priors else known.impostor_std
            separation = min(known.separation, real.separation)
            channels[name] = known.model_copy(update={"impostor_std": std, "separation": separation})
        if with_sface:
            sface = limits.prior(PORTRAIT_NETWORK)
            channels[PORTRAIT_NETWORK] = ChannelCalibration(
                impostor_mean=0,
                impostor_std=sface.std,
                separation=sface.separation,
                typical_quality=1,
                equal_error_rate=0,
            )
        correlations = trained.correlations | {PORTRAIT_NETWORK: limits.portrait_network_correlations}
        return cls(channels=channels, correlations=correlations)
