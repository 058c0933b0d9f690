"""Graph formats as their main writers write them, and what another program reads from our copies."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from saved import write_copy
from scipy import sparse

import graphveil as gv
from graphveil.hiding import METHODS
from graphveil.io import columns
from graphveil.io.audit_inputs import audit_inputs
from graphveil.io.formats import parsed
from graphveil.io.groups import find_group

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def copied(tmp_path):
    """Reads a file, and gives the network and the path of the copy that it writes."""

    def copy(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        read = gv.read_network(tmp_path / name, **options)
        (tmp_path / "copy").mkdir(exist_ok=True)
        back = write_copy(read, tmp_path / "copy")
        assert back.ids.equals(read.ids)
        assert sorted(back.pairs.tolist()) == sorted(read.pairs.tolist())
        return read, tmp_path / "copy" / name

    return copy


def saved(save, *arguments, **options):
    save(sink := io.BytesIO(), *arguments, **options)
    return sink.getvalue()


def zipped(files):
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return sink.getvalue()


def workbook(**sheets):
    with pd.ExcelWriter(sink := io.BytesIO(), engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return sink.getvalue()


def test_gml_keeps_exponents_infinities_and_text(copied):
    nodes = 'node [ id 5 label "R&amp;D" pay NaN ] node [ id 6 label "B" pay Inf ] node [ id 8 label "C" pay 3 ]'
    edges = "edge [ source 5 target 6 weight 2e-07 ] edge [ source 8 target 6 weight 1.5 ]"
    read, copy = copied("a.gml", f"graph [ directed 1 {nodes} {edges} ]")
    assert read.names.tolist() == ["R&D", "B", "C"]
    assert list(nx.read_gml(copy).edges(data="weight")) == [("R&D", "B", 2e-07), ("C", "B", 1.5)]
    other = igraph.Graph.Read_GML(str(copy))
    assert (other.is_directed(), other.es["weight"], other.vs["pay"][1:]) == (True, [2e-07, 1.5], [np.inf, 3])


GEXF = """<gexf xmlns="{}" xmlns:viz="v"><graph defaultedgetype="undirected">
<attributes class="node"><attribute id="0" title="id" type="long"/><attribute id="1" title="tags" type="liststring"/>
<attribute id="2" title="pay" type="double"/><attribute id="3" title="kin" type="string"><default>none yet</default>
</attribute></attributes><attributes class="edge"><attribute id="0" title="type" type="string"/></attributes>
<nodes><node id="x" label="Xia"><viz:size value="3"/><attvalues><attvalue for="0" value="70"/>
<attvalue for="1" value="[a]"/><attvalue for="2" value="1" timestamp="2001"/></attvalues></node>
<node id="y"/><node id="z"/></nodes><edges><edge source="x" target="y" weight="0.5">
<attvalues><attvalue for="0" value="work"/></attvalues></edge><edge source="z" target="y" {}/></edges></graph></gexf>"""


@pytest.mark.parametrize("namespace", ["http://www.gexf.net/1.3", "http://gexf.net/1.3", "http://gexf.net/1.2"])
def test_gexf_keeps_attributes_that_are_called_like_its_own(copied, namespace):
    read, copy = copied("a.gexf", GEXF.format(namespace, ""))
    assert read.main.skipped == ["tags", "pay", "viz"]
    other = nx.read_gexf(copy)
    assert other.nodes["x"] == {"id": 70, "kin": "none yet", "label": "Xia"}
    assert other.edges["x", "y"].items() >= {"type": "work", "weight": 0.5}.items()


def test_mixed_directions_are_kept(copied):
    _, copy = copied("a.gexf", GEXF.format("g", 'type="directed"'))
    assert '<graph defaultedgetype="directed">' in copy.read_text()
    assert 'source="x" target="y" type="undirected"' in copy.read_text()
    assert 'source="z" target="y" />' in copy.read_text()


def test_graphml_groups_defaults_and_drawings(copied):
    keys = "".join(
        f'<key id="{name}" for="node" attr.name="{name}" attr.type="int"/>' for name in ["r", "g", "b", "size"]
    )
    read, copy = copied(
        "a.graphml",
        f"""<graphml xmlns:y="y">{keys}<key id="art" for="node" yfiles.type="nodegraphics"/>
        <key id="n" for="node" attr.name="age" attr.type="long"><default>20</default></key>
        <key id="s" for="node" attr.name="age" attr.type="string"/><graph edgedefault="directed">
        <node id="g"><data key="s"> </data><graph edgedefault="directed"><node id="x"><data key="n">7</data>
        <data key="r">1</data><data key="g">2</data><data key="b">3</data><data key="size">4</data>
        <data key="art"><y:ShapeNode><y:NodeLabel>Xia</y:NodeLabel></y:ShapeNode></data></node><node id="y"/>
        <edge source="y" target="x"/></graph></node><edge source="g" target="x"/></graph><graph id="old"/></graphml>""",
    )
    assert {"r", "g", "b", "size", "nodegraphics", "the further graph old"} < set(read.main.skipped)
    other = nx.read_graphml(copy)
    assert dict(other.nodes(data=True)) == {"g": {}, "x": {"age": 7, "label": "Xia"}, "y": {"age": 20}}
    assert set(other.edges) == {("y", "x"), ("g", "x")}


def test_a_size_or_a_colour_alone_is_data():
    nodes = pd.DataFrame({"id": [1, 2], "size": [3, 4], "color": ["red", "tan"]})
    edges = pd.DataFrame({"source": [1], "target": [2]})
    assert list(gv.read_network(edges, nodes).nodes) == ["size", "color"]
    assert list(gv.read_network(edges, nodes.assign(color="#00ff00")).nodes) == []


def test_a_pajek_project(copied):
    text = (
        '*Vector pay\n*Vertices 3\n1.5\n2\n3\n*Network now\n*Vertices 3\n1 "X Y" 0.1 0.2\n*Arcs :1 "likes"\n3 1 2.5\n'
    )
    read, copy = copied("a.paj", text + "*Edgeslist\n1 2 3\n*Network before\n*Vertices 2\n*Edges\n1 2\n")
    assert read.nodes["pay"].tolist() == ["1.5", "2", "3"]
    assert "the network before" in read.notes[0]
    assert copy.read_text().endswith(
        '*Edges\n1 2\n1 3\n*Arcs :1 "likes"\n3 1 2.5\n*Vector pay\n*Vertices 3\n1.5\n2\n3\n'
    )


def test_pajek_keeps_arcs_and_sides(copied):
    _, copy = copied("a.net", '*Vertices 3\n1 "X"\n*Arcs\n3 1 2\n1 2 1\n')
    other = igraph.Graph.Read_Pajek(str(copy))
    assert (other.is_directed(), other.get_edgelist(), other.es["weight"]) == (True, [(2, 0), (0, 1)], [2, 1])
    read, copy = copied("b.net", "*Vertices 5 2\n*Matrix\n1 0 1\n0 1 1\n")
    assert read.sides.tolist() == igraph.Graph.Read_Pajek(str(copy)).vs["type"] == [0, 0, 1, 1, 1]


def test_both_sides_may_count_from_one(copied):
    read, copy = copied("out.club", "% bip unweighted\n% 3 2 3\n1\t1 \n1 2\n2 1\n")
    assert (read.sides.tolist(), read.structure.n_edges) == ([0, 0, 1, 1, 1], 3)
    assert copy.read_text() == "% bip unweighted\n% 3 2 3\n1 1\n1 2\n2 1\n"
    with pytest.raises(ValueError, match="two nodes of one side"):
        read.written(read.nodes, read.edges.assign(**{"column 2": "2"}))
    matrix = np.array([[1, 0, 2], [0, 3, 0]])
    read, copy = copied("a.mtx", saved(scipy.io.mmwrite, sparse.coo_array(matrix)))
    assert read.sides.tolist() == [0, 0, 1, 1, 1]
    assert (scipy.io.mmread(copy).toarray() == matrix).all()


@pytest.mark.parametrize("options", [{}, {"index": False}, {"index": False, "header": False}, {"index_label": False}])
@pytest.mark.parametrize("rows", [[[0, 2, 3], [2, 0, 0], [3, 0, 0]], [[0, 1, 0], [0, 0, 1], [1, 0, 0]]])
def test_an_adjacency_matrix_stays_one(copied, rows, options):
    text = pd.DataFrame(rows, list("xyz"), list("xyz")).to_csv(**options)
    read, copy = copied("a.csv", text)
    assert (read.structure.to_scipy().toarray() == (np.add(rows, np.transpose(rows)) > 0)).all()
    assert copy.read_text().replace('"', "") == text


def test_networkx_edge_lists_and_node_link_json(copied):
    graph = nx.DiGraph([(3, 1, {"w": 1e-9, "kind": "a, b"}), (1, 2, {"w": 2, "paid": True})])
    _, copy = copied("a.edgelist", "\n".join(nx.generate_edgelist(graph)))
    assert nx.utils.graphs_equal(nx.read_edgelist(copy, nodetype=int, create_using=nx.DiGraph), graph)
    _, copy = copied("a.json", json.dumps(nx.node_link_data(graph)))
    assert nx.utils.graphs_equal(nx.node_link_graph(json.loads(copy.read_text())), graph)
    by_place = {"nodes": [{"name": "X"}, {"name": "Y"}], "links": [{"source": 1, "target": 0}]}
    read, copy = copied("d3.json", json.dumps(by_place))
    assert (read.names.tolist(), json.loads(copy.read_text())) == (["X", "Y"], by_place)


def test_excel_keeps_types_and_text_stays_text(copied):
    edges = pd.DataFrame({"From": [1, "007"], "To": [2, 2], "on": pd.to_datetime(["2020-01-02", None])})
    nodes = pd.DataFrame({"id": ["007", 1, 2], "share": [0.25, None, 3.5], "note": ["x", "y", "z"]})
    read, copy = copied("a.xlsx", workbook(About=pd.DataFrame({"x": [1]}), Nodes=nodes, Edges=edges))
    assert read.main.skipped == ["the sheet About"]
    for sheet, table in (("Edges", edges), ("Nodes", nodes)):
        other = pd.read_excel(copy, sheet, dtype=dict.fromkeys(["From", "id"], object))
        pd.testing.assert_frame_equal(
            other.sort_index(), table.iloc[[1, 2, 0]].reset_index(drop=True) if sheet == "Nodes" else table
        )
    written = read.written(read.nodes.assign(note="=1+1"), read.edges)["a.xlsx"]
    cell = openpyxl.load_workbook(io.BytesIO(written))["Nodes"]["C2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_parquet_keeps_types_also_for_new_values(copied):
    arrays = {
        "source": pa.array([1, 2], pa.int32()),
        "target": pa.array([2, 3], pa.int32()),
        "long": pa.array([1500, None], pa.duration("ms")),
        "at": pa.array([0, 86_400_000], pa.timestamp("ms", "Europe/Oslo")),
        "day": pa.array([1, 2], pa.date32()),
        "pay": pa.array([1, 2], pa.int32()).cast(pa.decimal128(12, 2)),
        "share": pa.array([0.1, None], pa.float32()),
        "paid": [True, None],
        "kind": ["x", None],
    }
    table = pa.table(arrays)
    read, copy = copied("a.parquet", saved(lambda sink: pq.write_table(table.append_column("v", [[[1], []]]), sink)))
    assert read.main.skipped == ["v"]
    assert pq.read_table(copy).equals(table)
    new = {"long": "2.25", "at": "1970-01-05 01:00:00+01:00", "day": "1970-02-01", "pay": "7.50", "share": "0.5"}
    other = pq.read_table(pa.BufferReader(read.written(read.nodes, read.edges.assign(**new))["a.parquet"]))
    assert other.schema == table.schema
    assert (other["long"][0].value, other["at"][0].value, other["day"][0].value) == (2250, 4 * 86_400_000, 31)


TEXT = b"source,target\na,b\n"
ARCHIVES = {
    "a.csv.gz": (gzip.compress, gzip.decompress),
    "a.csv.bz2": (bz2.compress, bz2.decompress),
    "a.csv.xz": (lambda content: lzma.compress(content, preset=0), lzma.decompress),
    "a.zip": (
        lambda content: zipped({"data/e.csv": content, "README.md": "x", "__MACOSX/e.csv": "x"}),
        lambda content: zipfile.ZipFile(io.BytesIO(content)).read("e.csv"),
    ),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_is_read_and_written(copied, name):
    pack, unpack = ARCHIVES[name]
    assert unpack(copied(name, pack(TEXT))[1].read_bytes()) == TEXT


SWELLING = {name: lambda pack=pack: pack(b"1 2\n" * 2**19) for name, (pack, _) in ARCHIVES.items()} | {
    "a.npz": lambda: saved(np.savez_compressed, A=np.zeros((600, 600))),
    "a.mat": lambda: saved(scipy.io.savemat, {"A": np.zeros((600, 600))}, do_compression=True),
    "a.xlsx": lambda: zipped({"xl/sharedStrings.xml": " " * 2**21}),
    "rows.parquet": lambda: saved(pd.DataFrame(np.ones((2**18, 2), np.int8), columns=["u", "v"]).to_parquet),
    "text.parquet": lambda: saved(pd.DataFrame({"u": ["x" * 2**12] * 2**9, "v": "y"}).to_parquet),
}


@pytest.mark.parametrize("name", SWELLING)
def test_the_size_limit_counts_unpacked_bytes(copied, monkeypatch, name):
    content = SWELLING[name]()
    assert len(content) < 2**16
    monkeypatch.setattr(parsed, "MAX_BYTES", 2**20)
    with pytest.raises(ValueError, match="larger than the limit of 1 MB"):
        copied(name, content)


def test_a_copy_of_a_table_from_r_is_one_too(copied):
    read, copy = copied("a.txt", "from to w\n1 x y 0.5\n2 y z 1e-3\n")
    assert copy.read_text() == '"from" "to" "w"\n1 "x" "y" 0.5\n2 "y" "z" 1e-3\n'
    assert read.read_copy(read.written(read.nodes, read.edges[::-1])).edges["from"].tolist() == ["y", "x"]


def test_a_copy_without_a_header_and_a_column_keeps_the_names(copied):
    read, _ = copied("a.txt", "30 7 8 x\n60 8 9 y\n", ends=["column 2", "column 3"])
    edges = read.edges.drop(columns="column 1")
    assert read.read_copy(read.written(read.nodes, edges)).edges.equals(edges)


@pytest.mark.parametrize("name", ["features.npz", "features.json"])
def test_wide_features_stay_sparse(copied, tmp_path, monkeypatch, name):
    matrix = sparse.random_array((150, 300), density=0.05, format="csr", rng=0).astype(bool).astype(np.uint8)
    lists = json.dumps(dict(enumerate(matrix.tolil().rows))).encode()
    (tmp_path / name).write_bytes(lists if name.endswith("json") else saved(sparse.save_npz, matrix))
    read, _ = copied("a.txt", "".join(f"{i} {i + 1}\n" for i in range(149)), nodes=tmp_path / name)
    assert (read.graph().features == matrix.toarray()).all()
    donors = [1, *range(1, 150)]
    back = read.read_copy(read.written(read.nodes, read.edges, {"feature": read.matrices["feature"][donors]}))
    assert not (back.matrices["feature"] != matrix[donors]).nnz
    monkeypatch.setattr(columns, "MOST_DENSE", 1000)
    read = gv.read_network(*read.files)
    assert read.graph().features.shape == (150, 128)
    assert (read.sparse_features["feature"].dense(back.matrices["feature"]) == read.graph().features[donors]).all()


@pytest.mark.parametrize("indexed", [False, True])
def test_dataframes_come_back_with_their_ids_and_types(indexed):
    edges = pd.DataFrame({"who": [3, 1], "whom": [1, 2], "at": pd.to_datetime(["2020-01-02", None], utc=True)})
    edges = edges.assign(kind=pd.Categorical(["x", "y"]), n=pd.array([None, 7], "Int16"), long=pd.Timedelta("1h"))
    nodes = pd.DataFrame({"person": [1, 2, 3], "age": np.float32([0.1, np.nan, 9]), 7: [True, False, True]})
    nodes = nodes.set_index("person") if indexed else nodes
    read = gv.read_network(edges, nodes.iloc[::-1])
    assert read.ids.tolist() == ["3", "2", "1"]
    for back, table in zip(read.written(read.nodes, read.edges).values(), (edges, nodes.iloc[::-1]), strict=True):
        pd.testing.assert_frame_equal(back.reset_index(drop=not indexed), table.reset_index(drop=not indexed))
    turned = read.edges.assign(who=read.edges["whom"], whom=read.edges["who"], n="9")
    assert read.written(read.nodes, turned)["edges"].dtypes.equals(edges.dtypes)
    assert read.read_copy(read.written(read.nodes, turned)).edges.equals(turned)
    graph, members, _ = audit_inputs(edges, [1, 2], None, nodes.iloc[::-1])
    assert graph.ids[members].tolist() == ["2", "1"]


def test_row_numbers_do_not_stand_in_for_a_column_of_ids():
    edges = pd.DataFrame({"source": [0, 1], "target": [1, 2]})
    assert gv.read(edges, pd.DataFrame({"age": [30, 50, 40]})).features.tolist() == [[30], [50], [40]]
    with pytest.raises(ValueError, match="lacks 1 of the 3 nodes"):
        gv.read(edges, pd.DataFrame({"id": [2, 1, 7], "age": [30, 50, 40]}))


def test_a_networkx_graph_comes_back_with_its_ids_and_attributes():
    graph = nx.MultiDiGraph([((0, 1), "b", {"w": 1}), ((0, 1), "b", {"w": 2.5}), (7, "b", {})], name="mine")
    for place, (_, data) in enumerate(graph.nodes(data=True)):
        data |= {"x": [place, 0.5], "community": place // 2, "label": "XYZ"[place]}
    read = gv.read_network(graph)
    assert nx.utils.graphs_equal(read.written(read.nodes, read.edges)["graph"], graph)
    assert gv.read(graph).features.tolist() == [[0, 0.5], [1, 0.5], [2, 0.5]]
    assert find_group(read, [(0, 1), 7], None, None).tolist() == find_group(read, ["X", "Z"], None, None).tolist()
    with pytest.raises(ValueError, match="must be a path, a DataFrame or a NetworkX graph, not list"):
        gv.read([(1, 2)])


def test_every_method_and_the_audit_take_the_right_people_when_ids_count_from_one():
    plain = gv.lfr(60, 0.1, average_degree=6, min_community=10, max_community=12, dimensions=2)
    edges = pd.DataFrame(plain.edges + 1, columns=["source", "target"])
    nodes = pd.DataFrame(plain.features, index=range(1, 61), columns=["a", "b"]).assign(community=plain.communities)
    graph, members = gv.read(edges, nodes), plain.members(0)
    for method in METHODS.values():
        ours = method(graph, graph.nodes(members + 1), 0.5, seed=0)
        assert ours.pairs.tolist() == method(plain, members, 0.5, seed=0).pairs.tolist()
    result = gv.audit(edges, members + 1, gv.redraw(plain, members, seed=0), nodes=nodes, repeats=1, restarts=1)
    assert result.risk.index.tolist() == list(map(str, members + 1))
