"""What one file says about a network, whatever its format."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import webencodings
from numpy.typing import NDArray
from scipy import sparse

MAX_BYTES = 256 * 2**20
MAX_NODES = 2_000_000
MAX_CELLS = 100_000_000
RIGHT = "right:"  # Where both sides of a two-mode file count from the same number, the second side's ids begin so.


class Contents(NamedTuple):
    """What is to be written. Each of the ``matrices`` has a row for each row of ``nodes``."""

    nodes: pd.DataFrame
    edges: pd.DataFrame
    matrices: dict[str, sparse.csr_array]


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """A file as tables. Cells are text, blank when missing, except that an array of features stays numeric.

    Attributes:
        write: turns tables into a file, or an object, of the same kind. Nothing else of the original goes into it.
        nodes: a row for each node, indexed by id. It has no column for the id.
        edges: a row for each edge as listed, with its two ids in the columns ``ends``.
        matrices: wide, sparse features, with a row for each row of ``nodes``.
        undirected: whether the file says that its edges have no direction.
        on_right: for a file that declares two sides, tells which ids belong to the second.
        skipped: what the file holds that is in none of the tables.
        notes: what the user should know about how it was understood.
        classes: the column of ``nodes`` that holds classes by the format's convention.
        layout: what its reader found out by looking, and will take as given in a copy.
    """

    write: Callable[[Contents], Any]
    nodes: pd.DataFrame | None = None
    edges: pd.DataFrame | None = None
    ends: tuple[str, str] = ("source", "target")
    matrices: dict[str, sparse.csr_array] = field(default_factory=dict)
    undirected: bool = False
    on_right: Callable[[pd.Index], NDArray[np.bool_]] | None = None
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    classes: str | None = None
    layout: Any = None

    @cached_property
    def ids(self) -> pd.Index:
        """The nodes that it lists, or else those that its edges name."""
        if self.nodes is not None:
            return self.nodes.index
        assert self.edges is not None
        return pd.Index(pd.concat([self.edges[end] for end in self.ends]).unique())


@dataclass(frozen=True)
class Hints:
    """What the user says about their files.

    ``ids`` are the nodes of the edges, once those are read. ``layout`` and ``two_sides`` are the original's, when
    a copy is read.
    """

    encoding: str = "utf-8"
    ends: tuple[str, ...] = ()
    header: bool | None = None
    ids: pd.Index | None = None
    layout: Any = None
    two_sides: bool | None = None

    def text(self, content: bytes) -> str:
        return unicodedata.normalize("NFC", webencodings.decode(content, self.encoding, errors="strict")[0])


def arrow(cells: Any) -> pa.Array:
    """A column of text as one Arrow array."""
    array = pa.array(cells, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def positions_in(known: Any, cells: Any) -> NDArray[np.int64]:
    """Where each cell first occurs in ``known``, or −1. pandas would make a Python string of every cell for this."""
    return pc.index_in(arrow(cells), value_set=arrow(known)).fill_null(-1).to_numpy().astype(np.int64)


def has_right_prefix(ids: pd.Index) -> NDArray[np.bool_]:
    return np.asarray(ids.str.startswith(RIGHT))


def check_size(nodes: int, columns: int = 0) -> None:
    if nodes > MAX_NODES:
        raise ValueError(f"it has {nodes:,} nodes, and the limit is {MAX_NODES:,}")
    if nodes * columns > MAX_CELLS:
        raise ValueError(f"{nodes:,} nodes with {columns:,} features pass the limit of {MAX_CELLS:,} values")


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"its content is larger than the limit of {MAX_BYTES >> 20} MB")
