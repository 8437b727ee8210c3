"""YAML as people edit it, read within limits and with every value left as text."""

from collections.abc import Hashable
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from pipeline.errors import BadInput

# Each is many times what a full gate.yaml has, and is parsed in well under a second.
MAX_BYTES = 100_000
MAX_VALUES = 1000
MAX_LEVELS = 20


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


def parse(path: Path) -> tuple[yaml.Node | None, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is over {MAX_BYTES // 1000} kB, too large for settings. Is it the right file?")
        root, values = _parsed(path.read_bytes())
        return root, deepcopy(values)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(
            f"{path}, line {line}: {error.problem}. Write one 'key: value' a line, each key once, indented by spaces."
        ) from None
    except yaml.YAMLError:
        raise BadInput(f"{path} is not plain text. Save it as UTF-8.") from None
    except ValueError, OverflowError:
        raise BadInput(f"{path} has an escape or directive that means nothing. Quote values by ', not \".") from None
    except _TooLarge as excess:
        raise BadInput(f"{path} {excess}. Is it the right file?") from None


@lru_cache(4)  # Every frame of a sensor comes with the same camera file.
def _parsed(content: bytes) -> tuple[yaml.Node | None, Any]:
    # JSON is YAML, but for the tabs that it may be indented by.
    loader = _TextLoader(content.replace(b"\t", b" ") if content.lstrip().startswith(b"{") else content)
    root = loader.get_single_node()
    return root, root and loader.construct_document(root)
