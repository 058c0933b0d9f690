"""One small network, saved in each format by the libraries that people use."""

import gzip
import json

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

GROUP = list(range(0, 60, 5))


def network():
    """Five groups of twelve with interleaved ids, and attributes that have nothing to do with them."""
    random = np.random.default_rng(0)
    graph = nx.relabel_nodes(nx.planted_partition_graph(5, 12, 0.7, 0.04, seed=0), lambda i: i % 12 * 5 + i // 12)
    for _, data in graph.nodes(data=True):
        del data["block"]
        data |= {"age": int(random.integers(20, 70)), "town": str(random.choice(["Oslo", "Köln", "東京"]))}
    for *_, data in graph.edges(data=True):
        data["weight"] = int(random.integers(1, 5))
    graph.graph.clear()
    return graph


def tables():
    graph = network()
    nodes = pd.DataFrame.from_dict(dict(graph.nodes(data=True)), orient="index").reset_index(names="id")
    return nx.to_pandas_edgelist(graph), nodes


def save(folder, name):
    """The files of ``network()``, the first of which has this name."""
    graph, (edges, nodes), path = network(), tables(), folder / name
    matrix = nx.to_scipy_sparse_array(graph, range(60))
    features = sparse.csr_array(np.random.default_rng(1).random((60, 20)) < 0.3).astype(np.float32)
    others = []
    match path.suffix:
        case ".csv" | ".tsv" | ".gz":
            others = [folder / f"nodes{''.join(path.suffixes)}"]
            for table, file in zip((edges, nodes), (path, *others), strict=True):
                text = table.to_csv(index=False, sep="\t" if path.suffix == ".tsv" else ",").encode()
                file.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
        case ".txt":
            path.write_text(f"# Edges: {len(edges)}\n" + "".join(f"{u} {v}\n{v} {u}\n" for u, v in graph.edges))
            others = [folder / "features.json"]
            others[0].write_text(json.dumps({i: features[[i]].indices[::-1].tolist() for i in graph}))
        case ".edges":
            nx.write_edgelist(graph, path, data=False)
            sparse.save_npz(folder / "features.npz", features)
            others = [folder / "features.npz"]
        case ".parquet":
            others = [folder / "nodes.parquet"]
            edges.to_parquet(path)
            nodes.astype({"town": "category"}).to_parquet(others[0])
        case ".graphml" | ".gexf":
            getattr(nx, f"write_{path.suffix[1:]}")(graph, path)
        case ".gml":
            nx.write_gml(_in_order(graph), path)
        case ".net":
            nx.write_pajek(nx.from_scipy_sparse_array(matrix), path)
        case ".mtx":
            scipy.io.mmwrite(path, matrix, comment=f"Edges: {len(edges)}", symmetry="symmetric")
        case ".npz":
            parts = {"adj": matrix, "attr": features}
            arrays = {
                f"{k}_{p}": getattr(m, p) for k, m in parts.items() for p in ("data", "indices", "indptr", "shape")
            }
            np.savez(path, **arrays, labels=np.arange(60) % 5)
        case ".mat":
            scipy.io.savemat(path, {"A": matrix.astype(float), "X": features.toarray(), "gnd": np.arange(60) % 5})
    return [path, *others]


def write_copy(read, folder, nodes=None):
    """Write what was read into a folder, and read that back."""
    files = read.written(read.nodes if nodes is None else nodes, read.edges)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return read.read_copy(files)


def _in_order(graph):
    ordered = nx.Graph()
    ordered.add_nodes_from(sorted(graph.nodes(data=True)))
    ordered.add_edges_from(graph.edges(data=True))
    return ordered


NAMES = [
    f"graph.{end}"
    for end in ["csv", "tsv", "csv.gz", "txt", "edges", "parquet", "graphml", "gexf", "gml", "net", "mtx", "npz", "mat"]
]
