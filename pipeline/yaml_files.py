"""YAML files that people edit, checked against a pydantic model."""

import difflib
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pipeline.errors import BadInput

# Each is many times what a full gate.yaml has, and is parsed in well under a second.
MAX_BYTES = 100_000
MAX_VALUES = 1000
MAX_LEVELS = 20

Model = TypeVar("Model", bound=BaseModel)


class _TooLarge(Exception):
    pass


class _TextLoader(yaml.BaseLoader):
    """Leaves values as text for the model to interpret: YAML itself reads 0365 as 245, 8:00 as 480 and no as false."""

    _values = _levels = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._values += 1
        self._levels += 1
        if self._values > MAX_VALUES or self._levels > MAX_LEVELS:
            raise _TooLarge(f"is over the limit of {MAX_VALUES:,} keys and values, or {MAX_LEVELS} levels of nesting")
        is_alias = self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        if is_alias and not isinstance(node, yaml.ScalarNode):  # A dozen such lines can stand for terabytes.
            raise _TooLarge("has an alias of a list or a section, and the limit is one value an alias")
        self._levels -= 1
        return node

    def construct_scalar(self, node: Any) -> Any:
        node.value.encode()  # Fails on an escape for half a character, which no path or name can hold.
        return None if node.style is None and node.value.lower() in ("", "~", "null") else node.value

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is set twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


def load(path: Path, model: type[Model]) -> Model:
    """An empty file gives the model's defaults. A key that the model lacks is an error."""
    root, values = _parse(path)
    try:
        return model.model_validate({} if values is None else values, extra="forbid")
    except ValidationError as invalid:
        # A mistyped key also makes the right one missing, so it goes first.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        line = _line_of(root, error["loc"])
        raise BadInput(f"{path}{f', line {line}' if line else ''}: {_explain(error, model)}") from None


def _parse(path: Path) -> tuple[yaml.Node | None, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is over {MAX_BYTES // 1000} kB, too large for settings. Is it the right file?")
        loader = _TextLoader(path.read_bytes())
        root = loader.get_single_node()
        return root, root and loader.construct_document(root)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(
            f"{path}, line {line}: {error.problem}. Write one 'key: value' a line, each key once, indented by spaces."
        ) from None
    except yaml.YAMLError:
        raise BadInput(f"{path} is not plain text. Save it as UTF-8.") from None
    except (ValueError, OverflowError):
        raise BadInput(f"{path} has an escape or directive that means nothing. Quote values by ', not \".") from None
    except _TooLarge as excess:
        raise BadInput(f"{path} {excess}. Is it the right file?") from None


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
        nearest = difflib.get_close_matches(str(error["loc"][-1]).lower(), valid, n=1, cutoff=0.5)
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
