"""Reading and downloading the real networks. Downloads come from a server on the loopback address."""

import dataclasses
import functools
import http.server
import io
import pickle
import shutil
import threading
import zipfile
from types import SimpleNamespace

import numpy as np
import pooch
import pytest
from scipy import sparse

import graphveil as gv
from graphveil import cli
from graphveil.datasets import download, networks, planetoid
from graphveil.paths import data_folder


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "nodes", "edges", "modularity"),
    [("wiki", 2405, 11596, 0.505), ("facebook", 4039, 88234, 0.482), ("bitcoin", 7880, 9164, 0.217)],
)
def test_table_4(name, nodes, edges, modularity):
    graph = gv.load(name, sigma_c=1)
    assert (graph.n_edges, graph.features.shape) == (edges, (nodes, 64))
    assert gv.modularity(networks.as_provided(name)) == pytest.approx(modularity, abs=0.002)
    assert gv.modularity(graph) > 0.65


def test_a_missing_network_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHVEIL_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="make data"):
        gv.load("wiki")
    with pytest.raises(ValueError, match="choose from wiki"):
        gv.load("wikipedia")
    assert gv.load("Karate", sigma_c=1).features.shape == (34, 64)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def small_wiki(edges="0\t1\n1\t2\n"):
    features = io.BytesIO()
    sparse.save_npz(features, sparse.csr_matrix(np.eye(3)))
    files = {"attrs.npz": features.getvalue(), "edgelist.txt": edges, "labels.txt": "0 1\n1 2 3\n2\n"}
    return zipped({f"wiki.attr/{name}": data for name, data in files.items()})


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Offers archives in place of a network's own, and expects three nodes, two edges and three features."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("GRAPHVEIL_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PLANETOID", f"http://127.0.0.1:{server.server_port}/")

    def offer(name, *archives):
        for index, content in enumerate(archives):
            (tmp_path / f"{index}.zip").write_bytes(content)
        urls = [f"http://127.0.0.1:{server.server_port}/{index}.zip" for index in range(len(archives))]
        monkeypatch.setitem(download.ARCHIVES, name, urls)
        monkeypatch.setitem(
            networks.DATASETS, name, dataclasses.replace(networks.DATASETS[name], nodes=3, edges=2, features=3)
        )
        return tmp_path / "data"

    yield offer
    server.shutdown()
    server.server_close()


def test_a_download_is_fetched_once_and_loads(serve):
    root = serve("wiki", small_wiki())
    assert [download.download("wiki", root) for _ in range(2)] == [True, False]
    assert networks.as_provided("wiki").communities.tolist() == [1, 2, 1]


def test_bitcoin_is_cut_to_its_largest_component_with_features_in_step(serve):
    parts = {
        "classes": "txId,class\n50,1\n9,unknown\n7,2\n8,2\n",
        "edgelist": "txId1,txId2\n7,50\n8,7\n",
        "features": "8,1,3,3,3\n9,2,0,0,0\n50,1,1,1,1\n7,1,2,2,2\n",
    }
    download.download("bitcoin", serve("bitcoin", *(zipped({f"elliptic_txs_{k}.csv": v}) for k, v in parts.items())))
    graph = gv.load("bitcoin")
    assert graph.edges.tolist() == [[0, 1], [1, 2]]
    assert graph.features[:, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Quota exceeded</html>", "could not get wiki from .*0.zip"),
        (small_wiki()[:-40], "could not get wiki from .*0.zip"),
        (small_wiki(edges="0 1\n1 0\n"), r"\(3, 1, 3\), not \(3, 2, 3\)"),
        (small_wiki(edges="<html>"), "cannot read .*edgelist.txt"),
    ],
    ids=["page", "cut off", "other graph", "other file"],
)
def test_a_bad_download_is_named_and_leaves_nothing(serve, content, message):
    root = serve("wiki", content)
    with pytest.raises((OSError, ValueError), match=message):
        download.download("wiki", root)
    assert not [path for path in root.rglob("*") if path.is_file()]


def test_a_failed_download_is_retried_resumes_and_does_not_stop_the_others(serve, tmp_path, monkeypatch):
    root = serve("wiki", small_wiki(), zipped({"readme": ""}))
    (tmp_path / "1.zip").rename(tmp_path / "late.zip")
    monkeypatch.setitem(download.ARCHIVES, "facebook", download.ARCHIVES["wiki"][:1])
    monkeypatch.setitem(networks.DATASETS, "facebook", dataclasses.replace(networks.DATASETS["wiki"], folder="other"))
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=(waits := []).append))
    with pytest.raises(OSError, match=r"could not get wiki from .*1\.zip"):
        cli.data(["wiki", "facebook"])
    assert len(waits) == download.RETRIES
    assert networks.downloaded() == ["facebook"]

    (tmp_path / "0.zip").unlink()  # It has arrived already.
    (tmp_path / "late.zip").rename(tmp_path / "1.zip")
    (half_filled := root / networks.DATASETS["wiki"].folder).mkdir()
    (half_filled / "labels.txt").write_text("cut o")
    assert download.download("wiki", root)
    assert networks.as_provided("wiki").communities.tolist() == [1, 2, 1]
    assert not list(root.rglob(".download*"))


CITATIONS = {name: data_folder() / dataset.folder for name, dataset in networks.CITATIONS.items()}
needs_citations = pytest.mark.skipif(
    not {"cora", "citeseer"} <= set(networks.downloaded(networks.CITATIONS)), reason="needs Cora and CiteSeer"
)


@needs_citations
@pytest.mark.parametrize("name", ["Cora", "CiteSeer"])
def test_a_citation_network_downloads_and_is_the_one_that_pyg_reads(serve, tmp_path, name):
    from torch_geometric.io import read_planetoid_data

    shutil.copytree(CITATIONS[name.lower()], tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    tmp_path.chmod(0o700)
    assert download.download(name.lower(), tmp_path / "data")
    ours, theirs = gv.Task.load(name), read_planetoid_data(str(tmp_path), name)
    assert ours.graph.fingerprint == gv.Graph.from_pyg(theirs).fingerprint
    assert ours.classes.tolist() == theirs.y.tolist()
    for nodes, mask in ((ours.train, "train_mask"), (ours.validation, "val_mask"), (ours.test, "test_mask")):
        assert nodes.tolist() == np.flatnonzero(theirs[mask]).tolist()


def test_a_downloaded_pickle_may_hold_only_data(serve, tmp_path):
    for file in planetoid.files("pubmed"):
        (tmp_path / file).write_bytes(pickle.dumps(functools.partial(print)))
    with pytest.raises(ValueError, match=r"cannot read ind\.pubmed\.x.*functools\.partial, which is not data"):
        download.download("pubmed", tmp_path / "data")
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file()]
