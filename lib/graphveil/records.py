"""What a method and a detector have in common, and the lists in which they are found by name."""

import pkgutil
from collections import UserDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypeVar

from graphveil.graph import Graph
from graphveil.sources import source_hash

Need = Literal["features", "communities"]


@dataclass(frozen=True)
class Record:
    """A function, with what sweeps, audits and pages need to know of it.

    Attributes:
        label: what a reader calls it. By default, its name.
        needs: what a graph must have besides its edges.
        name: what tables and parameter files call it. By default, the function's name.
    """

    function: Callable[..., Any]
    label: str = ""
    needs: tuple[Need, ...] = ()
    name: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise ValueError(f"a {type(self).__name__.lower()} must be a function, not {type(self.function).__name__}")
        inner = getattr(self.function, "func", self.function)  # What a partial wraps.
        object.__setattr__(self, "name", self.name or getattr(inner, "__name__", type(inner).__name__))
        object.__setattr__(self, "label", self.label or self.name)

    @property
    def source_hash(self) -> str:
        """It changes with the function and with any code that the function can run, and with nothing else."""
        return source_hash(self.function)

    def applies_to(self, graph: Graph) -> bool:
        return all(getattr(graph, need) is not None for need in self.needs)


R = TypeVar("R", bound=Record)


class Registry(UserDict[str, R], Generic[R]):
    """Records by name. A plain function that is put in becomes a record."""

    def __init__(self, kind: type[R], records: dict[str, R]) -> None:
        self.kind = kind
        super().__init__(records)

    def __setitem__(self, name: str, value: R | Callable[..., Any]) -> None:
        self.data[name] = self._named(value, name)

    def resolve(self, choice: str | Callable[..., Any]) -> R:
        """The record for a name in this list, for ``module:function``, or for a function itself."""
        if not isinstance(choice, str):
            return choice if isinstance(choice, self.kind) else self.kind(choice)
        for name in (choice, choice.lower()):
            if name in self:
                return self[name]
        if ":" not in choice:
            noun = self.kind.__name__.lower()
            raise ValueError(f"there is no {noun} {choice!r}; choose from {', '.join(self)}, or give module:function")
        return self._named(imported(choice), choice)

    def _named(self, value: Any, name: str) -> R:
        if not isinstance(value, self.kind):
            return self.kind(value, name=name)
        return replace(value, name=name, label=name if value.label == value.name else value.label)


def imported(name: str) -> Any:
    """What ``module:function`` stands for."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"{name} cannot be imported ({error}); its module must be on PYTHONPATH") from None
