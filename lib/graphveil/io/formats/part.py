"""What one file says about a network, whatever its format."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import webencodings

MAX_BYTES = 256 * 2**20
MAX_NODES = 2_000_000
MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class Hints:
    """What the user says about their files, and the node ids that the edges have named so far."""

    encoding: str = "utf-8"
    ends: tuple[str, ...] = ()
    header: bool | None = None
    ids: pd.Index | None = None

    def text(self, content: bytes) -> str:
        return unicodedata.normalize("NFC", webencodings.decode(content, self.encoding, errors="strict")[0])


@dataclass(frozen=True, eq=False)
class Part:
    """A file as tables. Cells are text, blank when missing, except that a matrix of features stays numeric.

    Attributes:
        write: turns (nodes, edges) into a file of the same format. Nothing else of the original goes into it.
        nodes: a row for each node, indexed by id. It has no column for the id.
        edges: a row for each edge as listed, with its two ids in the columns ``ends``.
        undirected: whether the file says that its edges have no direction.
        skipped: what the file holds that is in neither table.
        labels: the column of ``nodes`` that holds classes by the format's convention.
        header: whether an edge list names its columns.
    """

    write: Callable[[pd.DataFrame, pd.DataFrame], bytes]
    nodes: pd.DataFrame | None = None
    edges: pd.DataFrame | None = None
    ends: tuple[str, str] = ("source", "target")
    undirected: bool = False
    skipped: list[str] = field(default_factory=list)
    labels: str | None = None
    header: bool | None = None


def as_text(values: Iterable[Any]) -> pd.api.extensions.ExtensionArray:
    return pd.array(["" if value is None or value != value else str(value) for value in values], dtype="str")


def check_size(nodes: int, columns: int = 0) -> None:
    if nodes > MAX_NODES:
        raise ValueError(f"it has {nodes:,} nodes, and the limit is {MAX_NODES:,}")
    if nodes * columns > MAX_CELLS:
        raise ValueError(f"{nodes:,} nodes with {columns:,} features pass the limit of {MAX_CELLS:,} values")
