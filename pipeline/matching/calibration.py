"""What is known of each channel's scores. A score here is a cosine through Fisher's transform, so nearly normal."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field

CALIBRATION_FILE = "calibration.json"


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ChannelCalibration(_Checked):
    kinship: float = Field(ge=0, lt=1)  # the mean cosine between strangers who share a site's sensor and light
    spread: float = Field(gt=0)  # of strangers' scores, once the site's mean face is taken away
    separation: float = Field(ge=0)  # a member's mean score, in spreads, at the typical quality
    typical_quality: float = Field(gt=0)
    equal_error_rate: float = Field(ge=0, le=1)


class Calibration(_Checked):
    model_hash: str = ""
    channels: dict[str, ChannelCalibration]
    correlations: dict[str, dict[str, float]]  # between two channels' scores for strangers

    def correlation(self, first: str, second: str) -> float:
        return 1.0 if first == second else self.correlations.get(first, {}).get(second, _USUAL_CORRELATION)

    def for_unknown_site(self) -> Self:
        """Real strangers before one sensor are more alike than simulated ones, or than those of another site."""
        channels = {
            name: known.model_copy(
                update={
                    "kinship": max(known.kinship, _UNKNOWN_KINSHIP),
                    "spread": known.spread * _UNKNOWN_SPREAD,
                    "separation": min(known.separation, _UNKNOWN_SEPARATION),
                }
            )
            for name, known in self.channels.items()
        }
        return self.model_copy(update={"channels": channels})

    def including(self, name: str, channel: ChannelCalibration) -> Self:
        return self.model_copy(update={"channels": self.channels | {name: channel}})


# Settings, chosen on real captures: see docs/accuracy.md.
_UNKNOWN_KINSHIP, _UNKNOWN_SPREAD = 0.45, 1.1
_UNKNOWN_SEPARATION = 4.5  # The networks do far better than this in simulation, and no better on real faces.
_USUAL_CORRELATION = 0.4
# Simulation has too few skins to measure a network that learned on photographs.
SFACE = ChannelCalibration(kinship=0.35, spread=0.125, separation=8.0, typical_quality=0.97, equal_error_rate=0.001)
