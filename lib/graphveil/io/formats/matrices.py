"""Adjacency and feature matrices through SciPy and NumPy. Pickled arrays are never loaded."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

from graphveil.io.formats.part import MAX_CELLS, Hints, Part, as_text, check_size

_ADJACENCY = ("a", "adj", "adj_matrix", "adjacency", "w", "network", "net")
_LABELS = ("labels", "label", "y", "gnd", "group")
_CSR = ("data", "indices", "indptr", "shape")
Arrays = dict[str, Any]


def matrix_market(content: bytes, hints: Hints) -> Part:
    """Nodes are numbered from 1, as in the file."""
    content = "".join(f"{line.strip()}\n" for line in hints.text(content).splitlines() if line.strip()).encode()
    rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(content))
    check_size(max(rows, columns))
    if entries > len(content):
        raise ValueError(f"it is cut off: it declares {entries:,} entries")

    def save(arrays: Arrays) -> bytes:
        matrix = arrays["A"].toarray() if layout == "array" else arrays["A"]
        scipy.io.mmwrite(sink := io.BytesIO(), matrix, field=field, symmetry=symmetry)
        return sink.getvalue()

    matrix = sparse.coo_array(scipy.io.mmread(io.BytesIO(content)))
    return _bundle({"A": matrix.astype(bool).astype(float) if field == "pattern" else matrix}, save, first=1)


def npz(content: bytes, _hints: Hints) -> Part:
    """One sparse matrix as SciPy saves it, or named arrays; ``adj_data``, ``adj_indices`` and so on make one."""
    file, arrays, skipped = _open_npz(content), {}, []
    if "format" in file:
        matrix = sparse.load_npz(io.BytesIO(content))
        return _bundle({"A": matrix}, lambda arrays: _saved(sparse.save_npz, type(matrix)(arrays["A"])))
    for name in file:
        try:
            arrays[name] = file[name]
        except ValueError:  # A pickle.
            skipped.append(name)
    prefixes = {name[:-7]: name[:-6] for name in arrays if name.endswith(("_indptr", ".indptr"))}
    for name, prefix in prefixes.items():
        *parts, shape = (arrays.pop(prefix + part) for part in _CSR)
        arrays[name] = sparse.csr_array(tuple(parts), shape=tuple(shape))
        arrays[name].check_format()

    def save(arrays: Arrays) -> bytes:
        for name in set(prefixes) & set(arrays):
            matrix = arrays.pop(name)
            arrays |= {prefixes[name] + part: getattr(matrix, part) for part in _CSR}
        return _saved(np.savez_compressed, **dict(sorted(arrays.items())))

    return _bundle(arrays, save, skipped=skipped)


def matlab(content: bytes, _hints: Hints) -> Part:
    if content.startswith(b"MATLAB 7.3"):
        raise ValueError("it is a MATLAB 7.3 file; save it with the option -v7")
    arrays = {name: value for name, value in scipy.io.loadmat(io.BytesIO(content)).items() if name[:2] != "__"}
    if wrapped := list(arrays) == ["Problem"]:  # The SuiteSparse collection's wrapper.
        arrays = {name: arrays["Problem"][name][0, 0] for name in arrays["Problem"].dtype.names}
    return _bundle(
        arrays, lambda arrays: _saved(scipy.io.savemat, {"Problem": arrays} if wrapped else arrays, do_compression=True)
    )


def sparse_features(content: bytes, hints: Hints) -> Part:
    if "format" not in _open_npz(content):
        raise ValueError("as a node table, it must hold one matrix from scipy.sparse.save_npz")
    return _features(sparse.load_npz(io.BytesIO(content)), sparse.save_npz, hints)


def dense_features(content: bytes, hints: Hints) -> Part:
    return _features(np.load(io.BytesIO(content), allow_pickle=False), np.save, hints)


def _open_npz(content: bytes) -> Any:
    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > 8 * MAX_CELLS:
        raise ValueError(f"its arrays pass the limit of {MAX_CELLS:,} values")
    return np.load(io.BytesIO(content), allow_pickle=False)


def _saved(save: Callable, *arrays: Any, **named: Any) -> bytes:
    save(sink := io.BytesIO(), *arrays, **named)
    return sink.getvalue()


def _features(matrix: Any, save: Callable, hints: Hints) -> Part:
    """Row i belongs to the node i, or to i + 1 where the edges count from 1."""
    assert hints.ids is not None
    n = matrix.shape[0]
    table, rebuild = _columns("feature", matrix, _numbers(n, int(str(n) in hints.ids and "0" not in hints.ids)))
    return Part(lambda nodes, _: _saved(save, rebuild(nodes)), table)


def _numbers(n: int, first: int) -> pd.Index:
    check_size(n)
    return pd.RangeIndex(first, first + n).astype("str")


def _columns(name: str, array: Any, ids: pd.Index) -> tuple[pd.DataFrame, Callable[[pd.DataFrame], Any]]:
    """An array as columns, and the way back. A column that is gone by then becomes zeros, so the rest stay in place."""
    n, width = len(ids), int(np.prod(array.shape)) // len(ids)
    check_size(n, width)
    names = [name] if width == 1 else [f"{name}[{i}]" for i in range(width)]
    table = pd.DataFrame((array.toarray() if sparse.issparse(array) else array).reshape(n, width), ids, names)

    def rebuild(nodes: pd.DataFrame) -> Any:
        values = nodes.reindex(columns=names, fill_value=0).to_numpy().astype(array.dtype).reshape(array.shape)
        return type(array)(values) if sparse.issparse(array) else values

    return table, rebuild


def _bundle(arrays: Arrays, save: Callable[[Arrays], bytes], first: int = 0, skipped: list[str] | None = None) -> Part:
    """An adjacency matrix, and any arrays beside it that have a row for each node."""
    usable = {name: a for name, a in arrays.items() if a.dtype.kind in "biufU" and a.ndim in (1, 2)}
    square = [name for name, a in usable.items() if a.ndim == 2 and a.shape[0] == a.shape[1] > 1]
    if len(chosen := [name for name in square if name.lower() in _ADJACENCY] or square) != 1:
        found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items()) or "nothing but pickles"
        raise ValueError(f"it needs one square matrix of numbers, or one called A or adj, but holds {found}")
    matrix = usable.pop(key := chosen[0])
    ids = _numbers(n := matrix.shape[0], first)
    # Another square matrix may well be a copy of the first, with the original edges.
    per_node = {name: a for name, a in usable.items() if name not in square and n in (a.shape[0], np.prod(a.shape))}
    blocks = {name: _columns(name, array, ids) for name, array in per_node.items()}
    entries = sparse.csr_array(matrix)
    entries.eliminate_zeros()
    undirected = not (entries != entries.T).nnz
    entries = (sparse.triu(entries) if undirected else entries).tocoo()
    edges = pd.DataFrame({"source": ids[entries.row], "target": ids[entries.col]})
    if (entries.data != 1).any():
        edges["weight"] = as_text(entries.data)

    def write(nodes: pd.DataFrame, edges: pd.DataFrame) -> bytes:
        weights = edges["weight"].to_numpy(float) if "weight" in edges else np.ones(len(edges))
        place = (ids.get_indexer(edges["source"]), ids.get_indexer(edges["target"]))
        edited = sparse.csr_array((weights, place), shape=(n, n))
        edited = (edited + sparse.triu(edited, 1).T if undirected else edited).astype(matrix.dtype)
        kept = {
            name: rebuild(nodes) for name, (table, rebuild) in blocks.items() if table.columns.isin(nodes.columns).any()
        }
        return save({key: type(matrix)(edited) if sparse.issparse(matrix) else edited.toarray()} | kept)

    nodes = pd.concat([pd.DataFrame(index=ids), *(table for table, _ in blocks.values())], axis=1)
    labels = next((name for name in blocks if name.lower() in _LABELS and name in nodes), None)
    unused = [name for name in arrays if name != key and name not in blocks]
    return Part(write, nodes, edges, undirected=undirected, skipped=(skipped or []) + unused, labels=labels)
