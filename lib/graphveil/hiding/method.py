"""The record of a concealment method, which holds the method to its budget."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.group import group_of
from graphveil.records import Record


@dataclass(frozen=True)
class Method(Record):
    """A function ``(graph, target, budget=None, *, n_edits=None, p=0.5, seed=None) -> Edits``, and its description.

    Attributes:
        budgeted: whether it takes a budget. If not, it is called without ``budget``, ``n_edits`` and ``p``.
    """

    budgeted: bool = field(default=True, kw_only=True)

    def __call__(self, graph: Graph, target: ArrayLike, budget: float | None = None, **options: Any) -> Edits:
        if not self.budgeted:
            others = {name: value for name, value in options.items() if name not in ("n_edits", "p")}
            return self._checked(self.function(graph, target, **others), graph)
        allowed = group_of(graph, target).allowance(budget, options.get("n_edits"))
        arguments = (graph, target) if budget is None else (graph, target, budget)
        edits = self._checked(self.function(*arguments, **options), graph)
        if len(edits) > allowed:
            raise ValueError(f"the method {self.name} changed {len(edits):,} edges on a budget of {allowed:,}")
        return edits

    def _checked(self, edits: Any, graph: Graph) -> Edits:
        if not isinstance(edits, Edits):
            raise ValueError(f"the method {self.name} must return Edits, not {type(edits).__name__}")
        # The GPU's kernels take edits on trust. Those of the library's own methods are checked by its tests.
        if not str(self.function.__module__).startswith("graphveil."):
            try:
                graph.apply(edits)
            except ValueError as error:
                raise ValueError(f"the method {self.name} failed: {error}") from None
        return edits
