"""Users' files: every format, the ways that people save them, and clear errors."""

import gzip
import pickle
import re
from itertools import pairwise
from zipfile import ZipFile

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from saved import NAMES, network, save, write_copy

import graphveil as gv
from graphveil.io.groups import find_group
from graphveil.paths import data_folder

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
EDGES = "source,target,weight\nNA,007,1.5\n007,7,2\n7,Zoé,3\n"
NODES = "id,age,score,town\nNA,31,1234.5,Oslo\n007,,0.25,NA\n7,45,n/a,Oslo\nZoé,52,3,\n"


@pytest.fixture
def file(tmp_path):
    def write(content, name="edges.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def links(read):
    return {frozenset(pair) for pair in read.ids.to_numpy()[read.structure.edges].tolist()}


@pytest.mark.parametrize("name", NAMES)
def test_every_format_gives_the_same_graph(tmp_path, name):
    edges, *nodes = save(tmp_path, name)
    graph = gv.read(edges, nodes=nodes)
    assert graph.edges.tolist() == sorted(map(sorted, network().edges))
    if name.endswith((".npz", ".mat")):
        assert graph.features.shape == (60, 20)
        assert graph.communities.tolist() == [0, 1, 2, 3, 4] * 12
    elif name.endswith((".csv", ".parquet", ".graphml", ".gexf", ".gml")):
        assert graph.features[:, 0].tolist() == [network().nodes[node]["age"] for node in range(60)]


def test_ids_stay_text_and_attributes_may_be_missing(file):
    read = gv.read_network(file(EDGES), file(NODES, "nodes.csv"))
    assert read.ids.tolist() == ["NA", "007", "7", "Zoé"]
    assert read.graph().features.tolist() == [[31, 1234.5, 0, 1], [45, 0.25, 1, 0], [45, 3, 0, 1], [52, 3, 0, 0]]
    assert read.graph("Town").members("Oslo").tolist() == [0, 2]


SAVED = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "european": lambda text: "sep=;\n" + text.replace(",", ";").replace("1234.5", "1.234,5").replace(".25", ",25"),
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text).replace("1234.5", "1,234.5"),
    "padded": lambda text: text.replace(",", " , "),
    "pipes": lambda text: text.replace(",", "|"),
    "capitals": lambda text: text.split("\n")[0].upper() + text[text.index("\n") :],
    "titles": lambda text: "My network,,\nExported,2024-01-31\n,,\n" + text,
    "empty rows and columns": lambda text: text.replace("\n", ",,\n\n,,,\n"),
    "comments": lambda text: "# made by hand, on Monday, at noon, in Oslo, Norway\n" + text + "# the end",
    "decomposed": lambda text: text.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(file, how):
    clean = gv.read(file(EDGES), file(NODES, "nodes.csv"))
    other = gv.read(file(SAVED[how](EDGES)), file(SAVED[how](NODES), "nodes.csv"))
    assert other.fingerprint == clean.fingerprint


@pytest.mark.parametrize(
    "text",
    [
        "a b\nb c\n",
        "a\tb\t1\nb\tc\t2\n",
        "weight,To,From\n1,a,b\n2,b,c\n",
        ",x,y\n0,a,b\n1,b,c\n",
        "person,friend,years\na,b,1\nb,c,2\n",
        "author1,author2\na,b\nb,c\n",
        '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n',
        '"x" "y" "w"\n"1" "a" "b" 5\n"2" "b" "c" 6\n',
        "a b {'w': 2, 'kind': 'work, paid'}\nb c {}\n",
        "a,b,{}\nb,c,{}\n",
        "% sym\n% 2 3 3\na   b\nb c\n",
    ],
)
def test_the_ends_and_the_header_are_found(file, text):
    assert links(gv.read_network(file(text))) == {frozenset("ab"), frozenset("bc")}


def test_what_is_ambiguous_is_said_and_can_be_settled(file):
    with pytest.raises(ValueError, match="'left, right', could be a header or an edge; pass --header or --no-header"):
        gv.read(file("left,right\na,b\n"))
    assert gv.read(file("left,right\na,b\n"), header=False).n_edges == 2
    assert gv.read(file("left,right\na,b\n"), header=True).n_edges == 1
    assert links(gv.read_network(file("day,left,right\n1,a,b\n"), ends=["left", "right"])) == {frozenset("ab")}
    assert gv.read_network(file(EDGES.encode("cp1252")), encoding="windows-1252").ids[-1] == "Zoé"
    with pytest.warns(UserWarning, match="'Ann' and 'ann' look alike"):
        gv.read(file("source,target\nAnn,Bo\nann,Cy\n"))
    with pytest.warns(UserWarning, match="a spreadsheet has shortened"):
        gv.read(file("source,target\n1.23E+11,5\n"))
    with pytest.warns(UserWarning, match="'n' is read as text, because '1,234'"):
        gv.read(file("1 2\n2 3\n"), file("id;n\n1;1,234\n2;5\n3;6\n", "nodes.csv"))


@pytest.mark.parametrize("text", ["n0,n1\nn0,n3\nn1,n2\nn2,n3\n", "v1 v2\nv1 v3\nv2 v3\nv3 v4\n"])
def test_nodes_that_are_named_like_columns_are_not_a_header(file, text):
    assert gv.read(file(text)).n_edges == 4


KARATE = list(nx.karate_club_graph().edges)


@pytest.mark.parametrize("options", [{}, {"index": False}, {"index": False, "header": False}])
@pytest.mark.parametrize(
    "rows",
    [
        [("a", "b"), ("b", "c")],
        KARATE,
        [(u, v, u / 2) for u, v in KARATE],
    ],
    ids=["text", "0,1 is an edge too", "weights"],
)
def test_the_header_of_unnamed_pandas_columns_is_not_an_edge(file, rows, options):
    read = gv.read_network(file(pd.DataFrame(rows).to_csv(**options)))
    assert read.ids.to_numpy()[read.pairs].tolist() == [[str(u), str(v)] for u, v, *_ in rows]


SORTED = [(0, 2), (0, 3), (1, 2), (2, 3)]
BOTH_WAYS = sorted(SORTED + [(v, u) for u, v in SORTED])


@pytest.mark.parametrize("separator", ",\t ")
@pytest.mark.parametrize(
    ("rows", "edges", "said"),
    [
        (BOTH_WAYS, 4, "pandas' header"),
        ([(u, v, 0.5) for u, v in SORTED], 4, "pandas' header"),
        (np.array(SORTED, float), 4, None),
        ([(0, 1), *SORTED], 5, None),
        (sorted([(1, 0), *BOTH_WAYS]), 5, None),
        (SORTED, 5, "an edge"),  # The same bytes as a list of five edges without a header.
        (np.add(SORTED, 1), 5, "an edge"),
    ],
)
def test_a_first_row_0_1_is_read_rightly_or_the_reading_is_said(file, recwarn, rows, edges, said, separator):
    path = file(pd.DataFrame(rows).to_csv(index=False, sep=separator))
    assert gv.read(path).n_edges == edges
    notes = "\n".join(str(each.message) for each in recwarn)
    assert re.findall(r"the first row, .*, is read as (.*); if .*header", notes) == [said] * bool(said)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_first_row_0_1_can_be_settled_and_stops_a_list_that_is_not_in_order(file):
    assert gv.read(file("0,1\n0,2\n1,2\n"), header=False).n_edges == 3
    with pytest.warns(UserWarning, match="0,1, is read as an edge"):
        assert gv.read(file("# From To\n0\t1\n7\t9\n1\t9\n")).n_edges == 3
    with pytest.warns(UserWarning, match="pandas' header|reverse edge"):
        assert gv.read(file("sep=,\n0,1\n0,2\n2,0\n")).n_edges == 1
    with pytest.raises(ValueError, match="'0, 1', could be a header or an edge"):
        gv.read(file("0,1\n7,9\n0,7\n"))
    assert links(gv.read_network(file("0,1\n7,9\n0,1\n"), header=True)) == {frozenset("79"), frozenset("01")}


@pytest.mark.parametrize("columns", [3, 4, 9])
def test_two_rows_of_whole_numbers_may_be_an_edge_index(file, tmp_path, columns):
    edge_index = pd.DataFrame([range(columns), range(1, columns + 1)])
    np.savetxt(tmp_path / "floats.txt", edge_index)
    saved = [file(edge_index.to_csv(index=each, header=each), f"{each}.csv") for each in (False, True)]
    for source in (edge_index, tmp_path / "floats.txt", *saved):
        with pytest.raises(ValueError, match=r"edge_index.*transpose.*--ends"):
            gv.read(source)
    assert gv.read(edge_index.T).n_edges == columns
    assert gv.read(edge_index, ends=["0", "1"]).n_edges == gv.read(file("1,2,0.5\n2,3,1\n")).n_edges == 2


@pytest.mark.parametrize(
    ("cell", "weight"),
    [
        ('<c r="C2"><f>1+1</f><v>2</v></c>', "2"),
        ('<c r="C2" t="str"><f>""</f><v></v></c>', ""),
        ('<c r="C2"><f>1+1</f><v/></c>', None),  # As openpyxl writes it,
        ('<c r="C2"><f>1+1</f><v>0</v></c>', None),  # and XlsxWriter.
        ('<c r="C2"><f t="array" ref="C2">1+1</f></c>', None),
    ],
)
def test_a_formula_gives_its_saved_value_or_stops_the_reading(tmp_path, cell, weight):
    book = openpyxl.Workbook()
    for row in (["source", "target", "weight"], ["a", "b", "=1+1"], ["e\u0301", "c", 3]):
        book.active.append(row)
    book.create_sheet("Totals").append(["=SUM(Sheet!C:C)"])
    book.save(tmp_path / "first.xlsx")
    with ZipFile(tmp_path / "first.xlsx") as first, ZipFile(tmp_path / "edges.xlsx", "w") as second:
        for name in first.namelist():
            second.writestr(name, re.sub(r'<c r="C2">.*?</c>', cell, first.read(name).decode()))
    if weight is None:
        with pytest.raises(ValueError, match="formula in cell C2 of the sheet Sheet has no saved value; open"):
            gv.read(tmp_path / "edges.xlsx")
    else:
        edges = gv.read_network(tmp_path / "edges.xlsx").edges
        assert edges.to_numpy().tolist() == [["a", "b", weight], ["\u00e9", "c", "3"]]


def test_a_row_that_is_set_aside_is_named(file):
    with pytest.warns(UserWarning, match="the row 'Ann, Bo' is read as a title"):
        gv.read(file("Ann,Bo\nfrom,to\nCy,Di\n"))
    assert gv.read(file("n7,n8\nn1,n2\nn3,n7\n")).n_edges == 3
    assert gv.read(file("a,b\nu,v\nc,d\n"), header=False).n_edges == 3
    with pytest.warns(UserWarning, match="'person, friend', is read as a header"):
        assert (
            gv.read(file("person,friend\n" + "".join(f"{u},{v}\n" for u, v in pairwise("abcdefghijklm")))).n_edges == 12
        )


@pytest.mark.parametrize(
    ("text", "ends", "edges"),
    [
        ("30 7 8\n30 8 9\n60 7 9\n90 9 5\n", (2, 3), 4),
        ("7 7 8\n30 8 9\n60 7 9\n90 9 5\n95 5 7\n", (2, 3), 5),
        ("x likes y\ny likes z\nx avoids z\n", (1, 3), 3),
        ("day,who,whom\n1,x,y\n2,y,z\n", (2, 3), 2),
        ("who,whom,from,to\na,b,2001,2002\nb,c,2001,2003\nc,d,2004,2005\nd,a,2004,2006\n", (1, 2), 4),
        ("5,5,6,7\n6,7,7,8\n", None, 0),
        ("1,0,1\n0,1,1\n1,1,0\n1,0,0\n0,0,1\n", None, 0),
        (",x,y,z\nx,0,2,3\ny,2,0,2\nz,3,2,0\nTotal,5,4,5\n", None, 0),
        ("0,1.5,1\n1.5,0,1\n1,1,0\n0,0,1\n2,1,0\n", None, 0),
        ("a,b,c,d,e\n0,1,2,3,1\n1,2,3,0,2\n2,3,0,1,3\n3,0,1,2,0\n", None, 0),
        (",ball,fair,wake\nx,1,0,1\ny,0,1,1\n", None, 0),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_ends_that_are_in_doubt_stop_the_reading(file, text, ends, edges):
    with pytest.raises(ValueError, match=r"not clear that .* name the nodes, since .*--ends"):
        gv.read(file(text))
    if ends:
        header = text.startswith(("day", "who"))
        assert gv.read(file(text), ends=[f"column {place}" for place in ends], header=header).n_edges == edges


@pytest.mark.parametrize("separator", " ,")
@pytest.mark.parametrize(
    "graph", [nx.karate_club_graph(), nx.star_graph("abcd"), nx.complete_graph(["n0", "n1", "n2"])]
)
def test_an_adjacency_list_is_refused(tmp_path, graph, separator):
    nx.write_adjlist(graph, tmp_path / "a.txt", delimiter=separator)
    with pytest.raises(ValueError, match="adjacency list"):
        gv.read(tmp_path / "a.txt")


def test_further_cells_are_neighbours_only_if_they_look_like_ids(file):
    for text in ("a b c\nb c d\nc d\n", "1,2,3,4\n2,3,,\n3,4,,\n", "0 1 2\n1 2 3\n2 3 0\n3 0 1\n"):
        with pytest.raises(ValueError, match=r"adjacency list.*--ends"):
            gv.read(file(text))
    assert gv.read(file("1,2,3\n2,3,\n3,4,\n"), ends=["column 1", "column 2"]).n_edges == 3
    for text in ("a,b,1\nb,c,\nc,d,2\n", "1 2 1\n2 3 1\n3 1 2\n", "1 2 3\n1 3\n2 3 1\n"):
        assert gv.read(file(text)).n_edges == 3


def test_the_user_is_told_what_was_merged(file):
    said = "5 listed edges are analysed as 2 simple ones: 1 repeated edge merged; 1 reverse edge merged; 1 self-loop"
    with pytest.warns(UserWarning, match=said):
        gv.read(file("1 2\n1 2\n2 1\n3 3\n2 30\n"))
    nodes = 'node [ id 4 label "Zoé" graphics [ x 1 ] ] node [ id 9 label "B" ]'
    with pytest.warns(UserWarning, match="1 repeated edge merged"):
        read = gv.read_network(file(f'Creator "me"\ngraph [ {nodes} {"edge [ source 4 target 9 ] " * 2}]', "a.gml"))
    assert read.nodes["label"].to_dict() == {"4": "Zoé", "9": "B"}


@settings(max_examples=30)
@given(st.lists(st.text(' ,;"#=<a7é\t', min_size=1).map(str.strip).filter(bool), min_size=3, max_size=6, unique=True))
def test_any_ids_survive_writing_and_reading(tmp_path_factory, ids):
    assume(all(len(set(ids) & set(map(str.strip, re.split('[,;"]', each)))) < 2 for each in ids))  # None lists others.
    folder, copy = tmp_path_factory.mktemp("in"), tmp_path_factory.mktemp("out")
    pd.DataFrame({"source": ids[:-1], "target": ids[1:]}).to_csv(folder / "e.csv", index=False)
    read = gv.read_network(folder / "e.csv")
    write_copy(read, copy)
    assert links(gv.read_network(copy / "e.csv")) == set(map(frozenset, pairwise(ids)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "it is empty"),
        ("a.csv", "source,target\n", "no rows"),
        ("a.csv", "source,target\na,b\nc,\n", "line 3 does not name two nodes"),
        ("a.csv", "source,target\na,b\nc,d,e\n", "line 3 has 3 cells"),
        ("a.csv", 'source,target\na,"b\nc,d\n', "line 2 has a quotation mark"),
        ("a.csv", EDGES.encode("cp1252"), "line 4 is not utf-8 text"),
        ("a.csv", "0,1,0,0,1\n" * 7, "a matrix that is not square"),
        ("a.txt", "30 29\n" + "".join(f"{i % 9} {i % 7}\n" for i in range(29)), "count the nodes and the edges"),
        ("a.txt", 'Creator "x"\ngraph\n[\nnode [ id 1 ]\n]', "it is GML"),
        ("a.txt", "DL N=3\nFORMAT = EDGELIST1\nDATA:\n1 2\n", "UCINET"),
        ("a.txt", "nodedef>name VARCHAR\nx\ny\n", "GDF"),
        ("a.txt", "// made by hand\ndigraph G {\na -> b\n}", "Graphviz"),
        ("a.txt", "c a graph\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
        ("a.txt", "1 Ann\n2 Bo\n#\n1 2\n", "Trivial Graph Format"),
        ("a.txt", "4 3\n1 2\n2 3\n3 4\n", "count the nodes and the edges"),
        ("a.txt", "4 4\n2 3 4\n1\n1 4\n1 3\n", "adjacency list"),
        ("a.txt", "(1, 2)\n(2, 3)\n", "Python tuples"),
        ("a.txt", "# x\ny 1.5\n# y\nz 2\n", "LGL"),
        ("a.sif", "x likes y\n", "Cytoscape SIF"),
        ("a.json", '{"elements": []}', "node-link"),
        ("a.gml", "graph [ node [ id 1 ] node [ id", "cut off"),
        ("a.net", '*Vertices 2\n1 "x\n2 "y"\n*Edges\n1 2\n', "line 2 has a quotation mark"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "line 3 has '3' where a vertex from 1 to 2"),
        ("a.csv", "<!DOCTYPE html><html>", "a web page"),
        ("a.txt", "1 1\n2 2\n", "no edge between two nodes"),
        ("a.csv.gz", gzip.compress(EDGES.encode())[:-12], "Compressed file ended"),
        ("a.graphml", "<graphml><graph>", "no element found"),
        ("a.gpickle", pickle.dumps([1]), "pickle"),
        ("a.npz", pickle.dumps([1]), "not a zip file"),
        ("a.xls", b"PK", "only .xlsx is read"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 3 999\n1 2\n", "cut off"),
        ("a.net", "*Vertices 9000000000\n", "the limit is 2,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_that_names_it(file, name, content, message):
    with pytest.raises(ValueError, match=f"^cannot read .*{name}: .*{message}.*$"):
        gv.read(file(content, name))


@pytest.mark.parametrize("padding", [" ", "\t", "\xa0"])
def test_writing_does_not_turn_padded_text_into_a_formula(file, tmp_path, padding):
    read = gv.read_network(file(f"source,target,w\na,{padding}=1+1, -2\n"))
    (tmp_path / "out").mkdir()
    write_copy(read, tmp_path / "out")
    assert (tmp_path / "out/edges.csv").read_text() == "source,target,w\na, =1+1,-2\n"


@pytest.mark.parametrize("ids", [["Ann Lee", "Bo Li", "Cy Ng"], ["Lee, Ann", "Li, Bo", "Ng, Cy"]])
def test_a_node_table_that_is_left_with_only_its_ids_reads_back(file, tmp_path, ids):
    edges = file("source\ttarget\n{0}\t{1}\n{1}\t{2}\n".format(*ids))
    read = gv.read_network(edges, file("name\tteam\n" + "".join(f"{each}\tx\n" for each in ids), "nodes.csv"))
    (out := tmp_path / "out").mkdir()
    write_copy(read, out, read.nodes.drop(columns="team"))
    assert gv.read_network(out / "edges.csv", out / "nodes.csv").ids.tolist() == ids


def test_a_pickle_inside_an_archive_is_not_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "loaded").touch, ()

    np.savez(tmp_path / "a.npz", A=np.ones((3, 3)), names=np.array([Trap()] * 3))
    assert gv.read_network(tmp_path / "a.npz").main.skipped == ["names"]
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,x\nNA,1\n7,2\nZoé,3\n", r"lacks 1 of the 4 nodes of edges.csv, such as '007' \(it has '7'"),
        (NODES + "7,1,1,Oslo\n", "line 6 lists the node '7' a second time"),
    ],
)
def test_a_node_table_must_match_the_edges(file, table, message):
    with pytest.raises(ValueError, match=message):
        gv.read(file(EDGES), file(table, "nodes.csv"))


@pytest.mark.parametrize(
    ("table", "ids", "doubt"),
    [
        ("z,Oslo\na,Oslo\nb,Rome\n", "zab", None),
        ("z,member\na,member\nb,chair\n", "zab", None),
        ("id,role\nz,member\na,member\nb,chair\n", "zab", None),
        ("a,\nb,2\n", "ab", None),
        ("who,age\na,20\nb,NA\n", "ab", None),
        ("0,1\na,20\nb,40\n", "ab", None),
        ("land,2019,2020\na,1,5\nb,2,6\n", "ab", "a header"),
        ("z,Bonn\na,Oslo\nb,Rome\n", "ab", "a header"),
        ("who,age,town\na,1,Oslo\nwho,age,town\nb,2,Rome\n", "ab", None),
        ("z,\na,1\nb,2\n", "ab", "a title"),
    ],
)
def test_a_first_node_without_edges_is_told_from_a_header(file, recwarn, table, ids, doubt):
    assert gv.read_network(file("from,to\na,b\n"), file(table, "nodes.csv")).ids.tolist() == list(ids)
    said = re.findall(r"read as ([\w ]+); .* called id", "\n".join(str(each.message) for each in recwarn))
    assert said == [doubt] * bool(doubt)


def test_a_first_row_that_could_be_a_node_or_a_header_stops_the_reading(file):
    with pytest.raises(ValueError, match=r"'z, 31', could be a header or a node.* called id"):
        gv.read(file("from,to\na,b\n"), file("z,31\na,20\nb,40\n", "nodes.csv"))


def test_a_node_table_may_have_the_header_of_unnamed_pandas_columns(file):
    assert gv.read(file("0 1\n"), file("0,1\n0,1\n1,5\n", "nodes.csv")).features.tolist() == [[1], [5]]


@pytest.mark.parametrize(
    "text",
    ["NA\r\n7\r\n", "# ours\nid\n7\n\nNA\n7", "7, NA", "Our group\n\nID;role\nNA;x\n7;y\n", "role,id\nx,7\ny,NA"],
)
def test_members_may_be_listed_in_several_ways(file, text):
    read = gv.read_network(file(EDGES))
    assert read.ids[find_group(read, file(text, "members.txt"), None, None)].tolist() == ["7", "NA"]


def test_members_may_be_hashtags(file):
    read = gv.read_network(file("source,target\n#a,#b\n#b,c\nc,d\n"))
    for text in ("# ours\n#a\n#b\nc\n", "#a, #b, c\n", "#a,\n#b,\nc\n", "#a,x\n#b,y\nc,z\n"):
        assert find_group(read, file(text, "members.txt"), None, None).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="'#A' is not a node"):
        find_group(read, file("#A\n#b\nc\n", "members.txt"), None, None)


def test_a_group_that_cannot_be_meant_is_refused(file):
    read = gv.read_network(file(EDGES), file(NODES, "nodes.csv"))
    assert find_group(read, None, "TOWN", "oslo").tolist() == [0, 2]
    for arguments, message in [
        ((file("Zoey\n7\nNA\n", "a.txt"), None, None), "'Zoey' is not a node"),
        ((file("7\n", "b.txt"), None, None), "needs two or more"),
        ((None, "twon", "Oslo"), "no node column 'twon'; try town"),
        ((None, "town", "Rome"), "no node has 'Rome'"),
        ((None, "town", None), "either with --members"),
    ]:
        with pytest.raises(ValueError, match=message):
            find_group(read, *arguments)


@pytest.mark.parametrize(
    ("files", "nodes", "edges"),
    [
        (["football.gml"], 115, 613),
        (["polbooks.gml"], 105, 441),
        (["email-Eu-core.txt", "email-Eu-core-department-labels.txt"], 1005, 16064),
        (["CA-GrQc.txt"], 5242, 14484),
        (["asoiaf-book1-edges.csv", "asoiaf-book1-nodes.csv"], 187, 684),
        (["political-books-network.graphml"], 105, 441),
        (["airlines.graphml"], 235, 1297),
        (["Les Miserables.gexf"], 77, 254),
        (["soc-dolphins.mtx"], 62, 159),
        (["USAir97.net"], 332, 2126),
        (["chameleon/edges.csv", "chameleon/features.json", "chameleon/target.csv"], 2277, 31371),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_public_files_load_as_they_are_and_as_windows_saves_them(file, files, nodes, edges):
    paths = [data_folder() / "formats" / name for name in files]
    if not paths[0].exists():
        pytest.skip(f"needs formats/{files[0]} in the data folder")
    windows = [file(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"), path.name) for path in paths]
    graph = gv.read(paths[0], paths[1:])
    assert (graph.n_nodes, graph.n_edges) == (nodes, edges)
    assert gv.read(windows[0], windows[1:]).fingerprint == graph.fingerprint


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_directions_repeats_and_types_survive_writing(tmp_path, suffix):
    graph = nx.MultiDiGraph([(0, 1, {"n": 1}), (0, 1, {"n": 2}), (1, 0, {}), (2, 2, {"n": 3})])
    graph.nodes[0].update(share=1e-8, note='é & "x"')
    getattr(nx, f"write_{suffix}")(graph, tmp_path / f"a.{suffix}")
    read = gv.read_network(tmp_path / f"a.{suffix}")
    (tmp_path / "out").mkdir()
    write_copy(read, tmp_path / "out")
    back = getattr(nx, f"read_{suffix}")(tmp_path / f"out/a.{suffix}")
    assert list(back.edges(data="n")) == [(str(u), str(v), n) for u, v, n in graph.edges(data="n")]
    assert graph.nodes[0].items() <= back.nodes["0"].items()
    assert "networkx_key" not in (tmp_path / f"out/a.{suffix}").read_text()


@pytest.mark.parametrize("header", ["target,weight", "Time,person"])
def test_an_edges_attribute_is_not_taken_for_one_of_its_ends(tmp_path, header):
    (tmp_path / "edges.csv").write_text(f"{header}\n1,2\n2,3\n3,1\n")
    with pytest.raises(ValueError, match=r"is an edge's attribute.*--ends"):
        gv.read(tmp_path / "edges.csv")
