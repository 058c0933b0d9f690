"""File formats, chosen by suffix. A reader takes a file's bytes and ``Hints``, and returns a ``ParsedFile``."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from graphveil.io.formats import (
    edge_lists,
    excel,
    frames,
    gexf,
    gml,
    graphml,
    matrices,
    node_link,
    node_tables,
    pajek,
    records,
)
from graphveil.io.formats.archives import Unpacked, unpack
from graphveil.io.formats.drawing import without_drawing
from graphveil.io.formats.foreign import refuse_suffix
from graphveil.io.formats.parsed import Hints, ParsedFile
from graphveil.io.formats.two_mode import with_two_kinds

Reader = Callable[[bytes, Hints], ParsedFile]

# Any other suffix means delimited text.
_TABLES: dict[str, Reader] = {".parquet": frames.parquet, ".pq": frames.parquet, ".xlsx": excel.workbook}
GRAPHS: dict[str, Reader] = _TABLES | {
    ".graphml": graphml.read,
    ".xml": graphml.read,
    ".gexf": gexf.read,
    ".gml": gml.read,
    ".net": pajek.read,
    ".paj": pajek.read,
    ".json": node_link.read,
    ".mtx": matrices.matrix_market,
    ".npz": matrices.npz,
    ".npy": matrices.npy,
    ".mat": matrices.matlab,
}
NODE_TABLES: dict[str, Reader] = _TABLES | {
    ".json": node_tables.feature_lists,
    ".npz": matrices.sparse_features,
    ".npy": matrices.dense_features,
}


def parse(name: Path, source: Any, hints: Hints) -> ParsedFile:
    """The edges, or a node table once ``hints`` has the ids, from a path, a file's bytes, a DataFrame or NetworkX."""
    is_graph = hints.ids is None
    networkx = sys.modules.get("networkx")  # Whoever has such a graph has imported it.
    with naming(name):
        if isinstance(source, Path | bytes):
            parsed = _read_file(content_of(name, source), hints)
        elif isinstance(source, pd.DataFrame):
            parsed = frames.frame_edges(source, hints) if is_graph else frames.frame_nodes(source, hints)
        elif is_graph and networkx and isinstance(source, networkx.Graph):
            parsed = records.from_networkx(source)
        else:
            kinds = "a path, a DataFrame or a NetworkX graph" if is_graph else "a path or a DataFrame"
            raise ValueError(f"it must be {kinds}, not {type(source).__name__}")
        return with_two_kinds(without_drawing(parsed), hints.two_sides)


def _read_file(file: Unpacked, hints: Hints) -> ParsedFile:
    is_graph = hints.ids is None
    readers = GRAPHS if is_graph else NODE_TABLES
    refuse_suffix(file.suffix)
    if file.suffix not in readers and file.suffix in GRAPHS:
        raise ValueError(f"a {file.suffix} file cannot be a node table")
    reader = readers.get(file.suffix, edge_lists.text_edges if is_graph else node_tables.text_nodes)
    parsed = reader(file.content, hints)
    pack = file.pack
    return replace(parsed, write=lambda tables: pack(parsed.write(tables)), skipped=parsed.skipped + file.skipped)


def content_of(name: Path, source: Path | bytes) -> Unpacked:
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        return unpack(file, name.name)


@contextmanager
def naming(name: Path) -> Iterator[None]:
    """Whatever goes wrong inside becomes one line that names the file."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError):
        raise FileNotFoundError(f"there is no file {name}") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise ValueError(
            f"cannot read {name}: line {line} is not {error.encoding} text; "
            "save it as UTF-8, or name its encoding, as in --encoding windows-1252"
        ) from None
    except MemoryError as error:
        raise MemoryError(f"while reading {name}") from error
    except Exception as error:  # Each parser has its own errors for a damaged file.
        raise ValueError(f"cannot read {name}: {' '.join(str(error).split())[:400] or type(error).__name__}") from error
