"""The limits that were tuned for a bundle's networks. The bundle's limits.yaml says what each is, and whence."""

from typing import Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from pipeline.errors import Fault

LIMITS_FILE = "limits.yaml"


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class AssessmentLimits(_Section):
    most_turn_degrees: float
    least_light: float
    least_in_frame: float
    least_soundness: float
    most_swelling: float
    correction_slope: float
    most_hidden_landmarks: int
    least_measured: float
    most_misfit_mm: float
    least_liveness: float


class EnrolmentLimits(_Section):
    most_turn_degrees: float
    least_quality: float
    least_soundness: float


class ChannelPrior(_Section):
    infrared_mean: float
    colour_mean: float
    std: float
    separation: float
    light: float = 0
    doubt: float = 0.25


class Tail(_Section):
    at_1_in_10000: float
    each_tenfold: float


class MatchingLimits(_Section):
    measured_with: str
    priors: dict[str, ChannelPrior]
    other_channels: ChannelPrior
    portrait_network_correlations: dict[str, float]
    turned_less_alike: float
    turned_degrees: float
    typical_share: float
    prior_people: int
    tails: dict[Literal["portrait_network", "both_kinds", "one_kind"], Tail]
    least_chances: float
    least_of_each_kind: float
    lead: float
    cost_of_hidden_landmark: float
    shortfall: float
    same_face: float
    surely_same_face: float
    poor_capture: float
    less_each_degree: float
    surely_one_person: float

    def prior(self, channel: str) -> ChannelPrior:
        return self.priors.get(channel, self.other_channels)


class Limits(_Section):
    assessment: AssessmentLimits
    matching: MatchingLimits
    enrolment: EnrolmentLimits

    @classmethod
    def parse(cls, text: bytes) -> Self:
        try:
            return cls.model_validate(yaml.safe_load(text))
        except (yaml.YAMLError, ValidationError) as error:
            raise Fault(f"the model bundle's {LIMITS_FILE} is from another release. Train it again.") from error
