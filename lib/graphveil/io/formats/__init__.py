"""File formats, chosen by suffix. A reader takes a file's bytes and ``Hints``, and returns a ``Part``."""

import gzip
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from graphveil.io.formats import graphs, matrices, tables
from graphveil.io.formats.part import MAX_BYTES, Hints, Part

Reader = Callable[[bytes, Hints], Part]

# Any other suffix means delimited text.
GRAPHS: dict[str, Reader] = {
    ".parquet": tables.parquet_edges,
    ".pq": tables.parquet_edges,
    ".graphml": graphs.graphml,
    ".xml": graphs.graphml,
    ".gexf": graphs.gexf,
    ".gml": graphs.gml,
    ".net": graphs.pajek,
    ".paj": graphs.pajek,
    ".mtx": matrices.matrix_market,
    ".npz": matrices.npz,
    ".mat": matrices.matlab,
}
NODE_TABLES: dict[str, Reader] = {
    ".parquet": tables.parquet_nodes,
    ".pq": tables.parquet_nodes,
    ".json": tables.feature_lists,
    ".npz": matrices.sparse_features,
    ".npy": matrices.dense_features,
}
_REFUSED = {
    (".pkl", ".pickle", ".gpickle", ".pt", ".pth", ".joblib"): "a pickle can run code, so it is never opened",
    (".xlsx", ".xls", ".ods"): "save the sheet as CSV",
    (".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z"): "unpack it first; only .gz files are read as they are",
}


def read_part(path: Path, hints: Hints) -> Part:
    """The file of edges, or a node table once ``hints`` has the ids."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    readers, default = (GRAPHS, tables.text_edges) if hints.ids is None else (NODE_TABLES, tables.text_nodes)
    with naming(path):
        if reason := next((reason for suffixes, reason in _REFUSED.items() if suffix in suffixes), None):
            raise ValueError(reason)
        if suffix not in readers and suffix in GRAPHS | NODE_TABLES:
            raise ValueError(f"a {suffix} file cannot be {'the graph' if hints.ids is None else 'a node table'}")
        part = readers.get(suffix, default)(content_of(path), hints)
    if path.suffix.lower() != ".gz":
        return part
    return replace(part, write=lambda nodes, edges: gzip.compress(part.write(nodes, edges), 6, mtime=0))


def content_of(path: Path) -> bytes:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        too_large = path.stat().st_size > MAX_BYTES or len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES
    if too_large:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")
    if not content.strip():
        raise ValueError("it is empty")
    return content


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Whatever goes wrong inside becomes one line that names the file."""
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    try:
        yield
    except UnicodeDecodeError as error:
        line = len(io.BytesIO(error.object[: error.start + 1]).readlines())
        raise ValueError(
            f"cannot read {path}: line {line} is not {error.encoding} text; "
            "save it as UTF-8, or name its encoding, as in --encoding windows-1252"
        ) from None
    except Exception as error:  # Each parser has its own errors for a damaged file.
        raise ValueError(f"cannot read {path}: {' '.join(str(error).split())[:400] or type(error).__name__}") from error
