"""Adjacency and feature matrices, through SciPy and NumPy. Pickled arrays are never loaded."""

import io
import struct
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
from numpy.typing import NDArray
from scipy import sparse

from graphveil.io.formats.archives import check_zip
from graphveil.io.formats.arrays import Block
from graphveil.io.formats.parsed import RIGHT, Contents, Hints, ParsedFile, check_size, check_unpacked, has_right_prefix
from graphveil.io.formats.typed import Codec

_ADJACENCY = ("a", "adj", "adj_matrix", "adjacency", "w", "network", "net")
_CLASSES = ("labels", "label", "y", "gnd", "group")
_CSR = ("data", "indices", "indptr", "shape")
_MATLAB_HEADER = 128  # Bytes.
_MATLAB_COMPRESSED = 15  # The type of an element that is a zlib stream.
Arrays = dict[str, Any]


def matrix_market(content: bytes, hints: Hints) -> ParsedFile:
    """Nodes are numbered from 1, as in the file."""
    content = "".join(f"{line.strip()}\n" for line in hints.text(content).splitlines() if line.strip()).encode()
    if content.startswith(b"%MatrixMarket"):  # As the Network Repository writes it.
        content = b"%" + content
    rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(content))
    check_size(max(rows, columns))
    if entries > len(content):
        raise ValueError(f"it is cut off: it declares {entries:,} entries")

    def save(arrays: Arrays) -> bytes:
        matrix = arrays["A"].toarray() if layout == "array" else arrays["A"]
        return _saved(scipy.io.mmwrite, matrix, field=field, symmetry=symmetry)

    matrix = sparse.coo_array(scipy.io.mmread(io.BytesIO(content)))
    return _bundle({"A": matrix.astype(bool).astype(float) if field == "pattern" else matrix}, save, first=1)


def npz(content: bytes, _hints: Hints) -> ParsedFile:
    """One sparse matrix as SciPy saves it, or named arrays; ``adj_data``, ``adj_indices`` and so on make one."""
    file = _open_npz(content)
    if "format" in file:
        matrix = sparse.load_npz(io.BytesIO(content))
        return _bundle({"A": matrix}, lambda arrays: _saved(sparse.save_npz, arrays["A"]))
    arrays = {}
    pickled = []
    for name in file:
        try:
            arrays[name] = file[name]
        except ValueError:
            pickled.append(name)
    prefixes = {name[:-7]: name[:-6] for name in arrays if name.endswith(("_indptr", ".indptr"))}
    for name, prefix in prefixes.items():
        *pieces, shape = (arrays.pop(prefix + piece) for piece in _CSR)
        arrays[name] = sparse.csr_array(tuple(pieces), shape=tuple(shape))
        arrays[name].check_format()

    def save(arrays: Arrays) -> bytes:
        for name in set(prefixes) & set(arrays):
            matrix = arrays.pop(name)
            arrays |= {prefixes[name] + piece: getattr(matrix, piece) for piece in _CSR}
        return _saved(np.savez_compressed, **dict(sorted(arrays.items())))

    parsed = _bundle(arrays, save)
    return replace(parsed, skipped=pickled + parsed.skipped)


def npy(content: bytes, _hints: Hints) -> ParsedFile:
    return _bundle({"A": _load_npy(content)}, lambda arrays: _saved(np.save, arrays["A"]))


def matlab(content: bytes, _hints: Hints) -> ParsedFile:
    if content.startswith(b"MATLAB 7.3"):
        raise ValueError("it is a MATLAB 7.3 file; save it with the option -v7")
    _check_matlab_size(content)
    arrays = {name: value for name, value in scipy.io.loadmat(io.BytesIO(content)).items() if name[:2] != "__"}
    if wrapped := list(arrays) == ["Problem"]:  # The SuiteSparse collection's wrapper.
        arrays = {name: arrays["Problem"][name][0, 0] for name in arrays["Problem"].dtype.names}

    def save(arrays: Arrays) -> bytes:
        return _saved(scipy.io.savemat, {"Problem": arrays} if wrapped else arrays, do_compression=True)

    return _bundle(arrays, save)


def sparse_features(content: bytes, hints: Hints) -> ParsedFile:
    if "format" not in _open_npz(content):
        raise ValueError("as a node table, it must hold one matrix from scipy.sparse.save_npz")
    return _features(sparse.load_npz(io.BytesIO(content)), sparse.save_npz, hints)


def dense_features(content: bytes, hints: Hints) -> ParsedFile:
    return _features(_load_npy(content), np.save, hints)


def _open_npz(content: bytes) -> Any:
    check_zip(content)
    return np.load(io.BytesIO(content), allow_pickle=False)


def _load_npy(content: bytes) -> NDArray:
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def _check_matlab_size(content: bytes) -> None:
    """The file does not say how large its compressed elements are, so they are unpacked once without being kept."""
    byte_order = {b"IM": "<", b"MI": ">"}.get(content[_MATLAB_HEADER - 2 : _MATLAB_HEADER])
    start = _MATLAB_HEADER
    total = 0
    while byte_order and start + 8 <= len(content):
        kind, size = struct.unpack_from(f"{byte_order}II", content, start)
        start += 8
        if kind == _MATLAB_COMPRESSED:
            stream = zlib.decompressobj()
            element = memoryview(content)[start : start + size]
            for piece in range(0, len(element), 2**14):  # zlib shrinks by about 1,000 at most.
                total += len(stream.decompress(element[piece : piece + 2**14]))
                check_unpacked(total)
        start += size


def _saved(save: Callable, *arrays: Any, **named: Any) -> bytes:
    sink = io.BytesIO()
    save(sink, *arrays, **named)
    return sink.getvalue()


def _numbered(n: int, first: int) -> pd.Index:
    check_size(n)
    return pd.RangeIndex(first, first + n).astype("str")


def _places(ids: Any, first: int) -> NDArray[np.int64]:
    """The rows, or columns, that numbered ids stand for."""
    return pd.Index(ids).str.removeprefix(RIGHT).astype("int64[pyarrow]").to_numpy(np.int64) - first


def _features(matrix: Any, save: Callable, hints: Hints) -> ParsedFile:
    """Row i belongs to the node i, or to i + 1 where the edges count from 1."""
    assert hints.ids is not None
    n = matrix.shape[0]
    first = int(str(n) in hints.ids and "0" not in hints.ids) if hints.layout is None else hints.layout
    block = Block("feature", matrix, _numbered(n, first))

    def write(tables: Contents) -> bytes:
        places = _places(tables.nodes.index, first)
        return _saved(save, block.array_of(tables, places, max(n, places.max() + 1)))

    return ParsedFile(write, block.table, matrices=block.matrices, layout=first)


def _adjacency_name(arrays: Arrays) -> str:
    """The only square matrix, or the one with a usual name. Failing that, a sparse one has two sides."""
    matrices = {name: a for name, a in arrays.items() if a.dtype.kind in "biuf" and a.ndim == 2 and min(a.shape) > 1}
    candidates = [name for name, a in matrices.items() if a.shape[0] == a.shape[1]]
    usual = [name for name in matrices if name.lower() in _ADJACENCY]
    rectangular = [name for name, a in matrices.items() if sparse.issparse(a) and (name in usual or len(arrays) == 1)]
    chosen = [name for name in candidates if name in usual] or rectangular or candidates
    if len(chosen) != 1:
        found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items()) or "nothing but pickles"
        raise ValueError(f"it needs one square matrix of numbers, or one called A or adj, but holds {found}")
    return chosen[0]


def _bundle(arrays: Arrays, save: Callable[[Arrays], bytes], first: int = 0) -> ParsedFile:
    """An adjacency matrix, and any arrays beside it that have a row for each node."""
    key = _adjacency_name(arrays)
    matrix = arrays[key]
    n, width = matrix.shape
    two_sides = n != width
    ids = _numbered(n, first)
    column_ids = RIGHT + _numbered(width, first) if two_sides else ids
    whole = sparse.csr_array(matrix)
    whole.check_format()
    whole.eliminate_zeros()
    symmetric = not two_sides and not (whole != whole.T).nnz
    entries = (sparse.triu(whole) if symmetric else whole).tocoo()
    edges = pd.DataFrame({"source": ids[entries.row], "target": column_ids[entries.col]})
    weights = Codec(pd.Series(entries.data))
    if (entries.data != 1).any():
        edges["weight"] = weights.text

    def has_node_rows(array: Any) -> bool:
        is_plain = array.dtype.kind in "biufU" and array.ndim in (1, 2) and array.shape[0] > 0
        # Another square matrix may well be a copy of the first, with the original edges.
        return is_plain and array.shape != (n, n) and n in (array.shape[0], np.prod(array.shape))

    blocks = {name: Block(name, array, ids) for name, array in arrays.items() if not two_sides and has_node_rows(array)}

    def write(tables: Contents) -> bytes:
        rows, columns = (_places(tables.edges[end], first) for end in ("source", "target"))
        values = weights.values(tables.edges["weight"]).to_numpy() if "weight" in tables.edges else np.ones(len(rows))
        places = _places(tables.nodes.index, first)
        size = max(n, places.max() + 1)
        shape = (max(n, rows.max() + 1), max(width, columns.max() + 1)) if two_sides else (size, size)
        if symmetric:
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        edited = sparse.csr_array((values, (rows, columns)), shape=shape)
        if symmetric:
            edited = edited + sparse.triu(edited, 1).T
        edited = edited.astype(matrix.dtype)
        kept = {name: block.array_of(tables, places, size) for name, block in blocks.items() if block.is_in(tables)}
        return save({key: type(matrix)(edited) if sparse.issparse(matrix) else edited.toarray()} | kept)

    everybody = pd.DataFrame(index=ids.append(column_ids) if two_sides else ids)
    nodes = pd.concat([everybody, *(block.table for block in blocks.values())], axis=1)
    note = f"its matrix is not square, so it has two sides; the columns' nodes are called {column_ids[0]} and so on"
    return ParsedFile(
        write,
        nodes,
        edges,
        matrices={name: rows for block in blocks.values() for name, rows in block.matrices.items()},
        undirected=symmetric or two_sides,
        on_right=has_right_prefix if two_sides else None,
        skipped=[name for name in arrays if name != key and name not in blocks],
        notes=[note] if two_sides else [],
        classes=next((name for name in blocks if name.lower() in _CLASSES and name in nodes), None),
    )
