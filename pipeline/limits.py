"""The limits that were tuned for a bundle's networks. The bundle's limits.yaml says what each is, and whence."""

from typing import Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from pipeline.errors import Fault

LIMITS_FILE = "limits.yaml"


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class EnrolmentLimits(_Section):
    most_turn_degrees: float
    least_quality: float


class Limits(_Section):
    enrolment: EnrolmentLimits

    @classmethod
    def parse(cls, text: bytes) -> Self:
        try:
            return cls.model_validate(yaml.safe_load(text))
        except (yaml.YAMLError, ValidationError) as error:
            raise Fault(f"the model bundle's {LIMITS_FILE} is from another release. Train it again.") from error
