"""Validated, frozen settings whose errors name the parameter and what is allowed."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = {problem["loc"][:1]: problem for problem in reversed(error.errors())}
            raise ValueError("; ".join(map(self._explain, reversed(first.values())))) from None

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
        return f"{name} cannot be {problem['input']!r}: {rule} ({name}: {cls.model_fields[name].description})"
