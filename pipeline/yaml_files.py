"""YAML files that people edit, checked against a pydantic model."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pipeline.errors import BadInput
from pipeline.yaml_text import parse


def load[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    """An empty file gives the model's defaults. A key that the model lacks is an error."""
    root, values = parse(path)
    try:
        return model.model_validate({} if values is None else values, extra="forbid")
    except ValidationError as invalid:
        # A mistyped key also makes the right one missing, so it goes first.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        line = _line_of(root, error["loc"])
        raise BadInput(f"{path}{f', line {line}' if line else ''}: {_explain(error, model)}") from None


def _line_of(node: yaml.Node | None, location: Sequence[str | int]) -> int | None:
    """The line of the innermost part of the location that the file holds."""
    line = None
    for part in location:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == part:
                    line, node = key.start_mark.line + 1, value
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
            line, node = node.value[part].start_mark.line + 1, node.value[part]
    return line


def _explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        valid = _keys_under(model, error["loc"][:-1])
        nearest = difflib.get_close_matches(str(error["loc"][-1]).lower(), valid, n=1, cutoff=0.7)
        advice = f"Did you mean {nearest[0]!r}?" if nearest else f"The keys here are: {', '.join(valid)}."
        return f"unknown key {key!r}. {advice}"
    if error["type"] == "missing":
        return f"{key} is missing. Add it."
    if error["type"] == "model_type":
        return f"{key or 'the file'} should hold lines of 'key: value', with a space after the colon."
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    if not key:
        return f"{message}."
    found = f" is {error['input'][:60]!r}" if isinstance(error["input"], str) else ""
    return f"{key}{found}: {message[0].lower()}{message[1:]}."


def _keys_under(model: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    models = [model]
    for part in location:
        fields = [outer.model_fields[part] for outer in models if isinstance(part, str) and part in outer.model_fields]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return sorted({field.alias or name for inner in models for name, field in inner.model_fields.items()})


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
