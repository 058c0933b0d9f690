"""Validated, frozen settings whose errors name the parameter and what is allowed."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, get_args, get_origin

import numpy as np
import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

# YAML would read 010 as 8, 12:30 as 750, NO as false and 2024-01-31 as a date. Each setting converts the text itself.
_AS_TYPED = re.compile(r"[-+]?0\d+|\d+(:\d+)+|\d{4}-\d\d-\d\d.*|yes|no|on|off", re.I)
_MAX_DEPTH = 8


class _Loader(yaml.SafeLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.depth > _MAX_DEPTH:
            raise ValueError(f"nests more than {_MAX_DEPTH} levels deep")
        is_alias = self.check_event(yaml.AliasEvent)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        if is_alias and self.depth > 1 and not isinstance(node, yaml.ScalarNode):  # Each level could multiply it.
            raise ValueError("has an alias of a list or mapping inside another; write it out")
        return node

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is yaml.ScalarNode and _AS_TYPED.fullmatch(value):
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        for name, count in Counter(str(key.value) for key, _ in node.value).items():
            if count > 1:  # YAML would silently keep the last.
                raise ValueError(f"sets {name} twice")
        for key, value in node.value:
            if isinstance(value, yaml.ScalarNode) and not value.style and re.fullmatch(r"\d+,\d+", value.value):
                raise ValueError(
                    f"sets {key.value} to {value.value}, which could be one number or two; "
                    "write a number as in 0.5 or 1000, and a list as in [0, 5]"
                )
        return super().construct_mapping(node, deep)


def read_parameters(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except ValueError as error:
        raise ValueError(f"{path} {error}") from None
    if not isinstance(values, dict):
        raise ValueError(f"{path} must hold lines of the form 'name: value'")
    return {str(name): value for name, value in values.items()}


def _plain(value: Any) -> Any:
    """NumPy's values as Python's, and a path as text."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


class Settings(BaseModel):
    """Each field needs a ``description``. Where it is a list, one value or comma-separated text will do."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = {problem["loc"][:1]: problem for problem in reversed(error.errors())}
            raise ValueError("; ".join(map(self._explain, reversed(first.values())))) from None

    def but(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[info.field_name or ""].annotation
        value = _plain(value)
        if isinstance(value, str) and get_origin(kind) is dict:
            with suppress(yaml.YAMLError):
                return yaml.load(value, _Loader)
        if value is None or list not in map(get_origin, (kind, *get_args(kind))):
            return value
        if isinstance(value, str):  # papermill's -p passes a list as text.
            return [part.strip(" '\"") for part in value.strip("[]() ").split(",") if part.strip()]
        is_one = callable(value) or isinstance(value, BaseModel | dict) or not isinstance(value, Iterable)
        return [value] if is_one else [_plain(each) for each in value]

    @classmethod
    def _explain(cls, problem: Any) -> str:
        message = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            return message
        name = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            guess = "".join(f" (did you mean {near}?)" for near in get_close_matches(name, cls.model_fields, 1))
            return f"unknown parameter {name}{guess}; the parameters are {', '.join(cls.model_fields)}"
        rule = message[0].lower() + message[1:]
        return (
            f"{name} cannot be {reprlib.repr(problem['input'])}: {rule} ({name}: {cls.model_fields[name].description})"
        )
