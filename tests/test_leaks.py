"""The ways in which a release could tell edited from original, or members from decoys."""

import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from saved import GROUP, network, tables
from scipy import sparse
from stubs import stub_audit

import graphveil as gv
from graphveil.io.columns import Column
from graphveil.release import decoys
from graphveil.release.giveaways import rule_correlation

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FEW = [0, 5, 10, 15, 20, 25]  # With three decoys each, under half of the 60 nodes.
ERASED = [0, 3, 5, 9, 10, 14, 21, 22, 30, 41, 47, 59]
BOTH_WAYS = pytest.mark.parametrize("how", [{"members": FEW}, {"budget": 1}], ids=["redraw", "budget"])


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    stub_audit(monkeypatch)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def release(tmp_path):
    """Releases two tables from CSV files. Gives both back as text, with ``added`` marking the new edges."""

    def make(edges, nodes=None, members=GROUP, **options):
        edges.to_csv(tmp_path / "e.csv", index=False)
        (tables()[1] if nodes is None else nodes).to_csv(tmp_path / "n.csv", index=False)
        made = gv.conceal(tmp_path / "e.csv", list(map(str, members)), tmp_path / "n.csv", seed=0, **options)
        for name, content in made.files.items():
            (tmp_path / name).write_bytes(content)
        new, table = (pd.read_csv(tmp_path / name, dtype=str, keep_default_na=False) for name in ("e.csv", "n.csv"))
        new = new.astype({"source": int, "target": int})
        old = set(map(frozenset, edges[["source", "target"]].to_numpy().tolist()))
        new["added"] = [frozenset(pair) not in old for pair in new[["source", "target"]].to_numpy().tolist()]
        return new, table, made

    return make


def left_out(made):
    return {each["column"] for each in made.findings["left_out"]}


def flipped(edges, rows=True):
    source, target = np.where(rows, edges[["target", "source"]].T, edges[["source", "target"]].T)
    return edges.assign(source=source, target=target)


def world(other):
    """Two networks that agree in the nodes that are not ``ERASED``, and in the edges between those, and no more."""
    random = np.random.default_rng(0)
    edges, nodes = tables()
    nodes = nodes.sort_values("id", ignore_index=True).assign(
        score=[f"{x:.3f}" for x in random.normal(size=60)], team=random.choice(["a", "b"], 60), boss=range(60)
    )
    edges = edges.assign(time=random.integers(10**9, 2 * 10**9, len(edges)), id=range(len(edges)))
    edges = flipped(edges, edges["source"] > edges["target"])
    words = sparse.random_array((60, 300), density=0.05, rng=random).toarray() > 0
    if other:
        ring = pd.DataFrame({"source": ERASED, "target": np.roll(ERASED, 1), "weight": 99, "time": 7, "id": -1})
        others = [ring, flipped(ring), ring.assign(target=ERASED), ring.assign(target=1)]
        edges = pd.concat([*others, edges[~edges[["source", "target"]].isin(ERASED).any(axis=1)]])
        edges = edges.sample(frac=1, random_state=0).assign(id=range(len(edges)))
        nodes.loc[ERASED, ["age", "town", "score", "team"]] = [1000, "", "1e-9", "union, local"]
        nodes = nodes.assign(boss=np.resize(ERASED, 60)).sample(frac=1, random_state=0)
        words[ERASED] = random.random((len(ERASED), 300)) < 0.5
    return edges, nodes, words


def save_world(folder, name, other):
    edges, nodes, words = world(other)
    folder.mkdir()
    path = folder / name
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((row.pop("id"), row) for row in nodes.to_dict("records"))
    graph.add_edges_from((u, v, {"weight": w}) for u, v, w in edges[["source", "target", "weight"]].to_numpy().tolist())
    match path.suffix:
        case ".csv" | ".parquet":
            for table, file in ((edges, path), (nodes, folder / f"nodes{path.suffix}")):
                getattr(table.replace("", None), f"to_{path.suffix[1:]}")(file, index=False)
        case ".txt":
            edges[["source", "target"]].to_csv(path, sep=" ", index=False, header=False)
        case ".tsv":
            edges.to_csv(path, sep="\t", index=False)
            lists = {node: np.flatnonzero(words[node]).tolist() for node in nodes["id"].tolist()}
            (folder / "nodes.json").write_text(json.dumps(lists))
        case ".graphml" | ".gexf":
            for *_, data in graph.edges(data=True):
                data["id"] = f"e{len(data)}{id(data)}"
            getattr(nx, f"write_{path.suffix[1:]}")(graph, path)
        case ".mtx":
            scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph, range(60)))
    return path, list(folder.glob("nodes.*"))


@pytest.mark.parametrize("method", ["redraw", "omit"])
@pytest.mark.parametrize("suffix", ["csv", "txt", "tsv", "parquet", "graphml", "gexf", "mtx"])
def test_the_files_depend_only_on_what_remains_and_the_seed(tmp_path, monkeypatch, suffix, method):
    monkeypatch.setattr(decoys, "choose_decoys", lambda *_: np.array(ERASED))

    def files(folder, other, members, seed):
        path, nodes = save_world(tmp_path / folder, f"graph.{suffix}", other)
        ids = [str(node + (suffix == "mtx")) for node in members]
        return gv.conceal(path, ids, nodes, method=method, seed=seed).files

    first = files("a", False, ERASED[:3], seed=1)
    assert first == files("b", True, ERASED[-3:], seed=1)
    assert method == "omit" or first != files("c", False, ERASED[:3], seed=2)


def test_a_column_that_gives_the_group_away_keeps_only_the_outsiders_values(release):
    edges, nodes = tables()
    _, table, made = release(edges, nodes.assign(club=np.where(nodes["id"].isin(FEW), "union", "none")), FEW)
    assert set(table["club"]) == {"none"}
    assert not left_out(made)


def test_decoys_match_the_members_in_a_kept_column_which_stays_true(release):
    edges, nodes = tables()
    nodes = nodes.sort_values("id", ignore_index=True).assign(shift=np.where(np.arange(60) < 30, "day", "night"))
    _, table, made = release(edges, nodes, FEW, keep=["shift"])
    assert table["shift"].tolist() == nodes["shift"].tolist()
    assert len(made.edit_log["redrawn"]) == 24
    assert max(map(int, made.edit_log["redrawn"])) < 30
    with pytest.raises(ValueError, match="kept column 'age'"):
        release(edges, nodes, FEW, keep=["age"])
    with pytest.raises(ValueError, match="'manager_id' cannot be kept"):
        release(edges, nodes.assign(manager_id=nodes["id"] // 10 * 10), FEW, keep=["manager_id"])


@pytest.mark.parametrize("how", [{}, {"budget": 1, "method": "dice"}, {"budget": 1}])
def test_edges_and_decoys_keep_to_the_sides(random, how):
    pairs = [(u, i) for u in range(60) for i in range(40) if random.random() < (0.6 if u % 4 == i % 4 else 0.03)]
    edges = pd.DataFrame([(f"u{u}", f"i{i}") for u, i in pairs], columns=["source", "target"])
    members = [f"u{u}" for u in range(0, 24, 4)] + [f"i{i}" for i in range(0, 16, 4)]
    made = gv.conceal(edges, members, seed=0, **how)
    assert len(made.edit_log["added"]) >= 3
    assert made.edges["source"].str.startswith("u").all()
    assert made.edges["target"].str.startswith("i").all()
    assert how or sum(node[0] == "i" for node in made.edit_log["redrawn"]) == 16


@pytest.mark.parametrize("how", [{"decoys": 0}, {"budget": 1, "method": "dice"}])
def test_an_edge_list_still_names_a_node_that_loses_its_last_edge(how):
    leaves = pd.DataFrame({"source": [0, 5], "target": [60, 61], "weight": 1})
    made = gv.conceal(pd.concat([tables()[0], leaves]), [*GROUP, 61], seed=0, **how)
    assert set(made.edges[["source", "target"]].to_numpy().ravel()) == set(range(62))


def mail_log(random):
    graph = network()
    rows = []
    for time in np.sort(random.integers(10**6, size=500)):
        sender = random.integers(60)
        recipients = random.permutation(list(graph[sender]))[: random.integers(1, 6)]
        rows += [(sender, recipient, pd.Timestamp(int(time), unit="s")) for recipient in recipients]
    return pd.DataFrame(rows, columns=["source", "target", "sent"])


@pytest.mark.parametrize("as_number", [False, True])
def test_times_are_left_out_or_counted_as_showing_every_edit(release, random, as_number):
    mail = mail_log(random)
    mail = mail.assign(sent=mail["sent"].astype("int64")) if as_number else mail
    new, _, made = release(mail, members=FEW)
    assert "sent" in new
    assert (made.exposure, made.findings["strongest"], made.verdict) == (0.4, "edited_rows", "mostly hidden")
    for how in ({"decoys": 0}, {"budget": 1}):
        new, _, made = release(mail, **how)
        assert (left_out(made), made.verdict) == ({"sent"}, "hidden")
        new, _, made = release(mail, keep=["sent"], **how)
        assert "sent" in new
        assert made.verdict == "exposed"


@BOTH_WAYS
@pytest.mark.parametrize("rule", ["rising", "falling", "both ways", "acyclic", "twice", "undirected"])
def test_added_edges_are_listed_by_the_rule_of_the_others(release, random, rule, how):
    edges = tables()[0]
    order = {"falling": -np.arange(60), "acyclic": random.permutation(60)}.get(rule, np.arange(60))
    edges = flipped(edges, order[edges["source"]] > order[edges["target"]])
    if rule in ("both ways", "twice"):
        edges = pd.concat([edges, flipped(edges) if rule == "both ways" else edges])
    new = release(tables()[0].assign(Type="Undirected") if rule == "undirected" else edges, **how)[0]
    arcs = nx.from_pandas_edgelist(new, edge_attr="weight", create_using=nx.MultiDiGraph)
    assert new["added"].sum() > 10
    assert new[["source", "target"]].equals(new[["source", "target"]].sort_values(["source", "target"]))
    if rule == "both ways":
        assert all(arcs[u][v] == arcs[v][u] for u, v in arcs.edges())
    elif rule == "acyclic":
        assert nx.is_directed_acyclic_graph(arcs)
    else:
        assert (order[new["source"]] < order[new["target"]]).all()
        assert set(new.groupby(["source", "target"]).size()) == {1 + (rule == "twice")}


def test_true_directions_loops_and_weights_stay_and_added_edges_go_either_way(release, random):
    edges = tables()[0]
    edges = flipped(edges, random.random(len(edges)) < 0.5)
    edges.loc[len(edges)] = [5, 5, 9]
    new = release(edges, budget=1)[0].astype({"weight": int})
    kept, added = (rows for _, rows in new.groupby("added"))
    assert len(kept.merge(edges)) == len(kept)
    assert (kept["source"] == kept["target"]).sum() == 1
    assert 0.15 < added["source"].isin(GROUP).mean() < 0.85


def test_redrawn_nodes_have_self_loops_where_all_others_do(release):
    loops = pd.DataFrame({"source": range(60), "target": range(60), "weight": 1})
    new = release(pd.concat([tables()[0], loops]), members=FEW)[0]
    assert (new["source"] == new["target"]).sum() == 60


def test_edge_columns_that_cannot_be_copied_do_not_stay(release, random):
    edges = tables()[0]
    m = len(edges)
    edges = edges.assign(kind=random.choice(["call", "mail"], m), number=random.permutation(2 * m)[:m])
    never = {
        "note": [f"met on day {i * 7}" for i in range(m)],
        "sender_team": edges["source"] % 3,
        "jaccard": edges["weight"] / 7,
        "paymentId": random.integers(10**6, size=m),
        "cc": random.integers(60, size=m),
    }
    edges = edges.assign(cost=random.random(m), **never)
    new, _, made = release(edges, members=FEW)
    assert left_out(made) == set(never)
    assert new["number"].tolist() == list(map(str, range(len(new))))
    assert left_out(release(edges, budget=1)[2]) == {"cost", *never}


@pytest.mark.parametrize(("within", "between"), [("21", "1"), ("1", "21"), ("intra", "inter")])
def test_cells_that_mark_the_edges_inside_groups_are_drawn_afresh(release, within, between):
    edges = nx.to_pandas_edgelist(nx.gnp_random_graph(60, 0.5, seed=0))
    inside = edges["source"] % 5 == edges["target"] % 5  # Every group's edges are heavy, so no rule picks out one.
    edges = edges.assign(weight=np.where(inside, within, between))
    new = release(edges, budget=0.5)[0]
    assert (new[new[["source", "target"]].isin(GROUP).all(axis=1)]["weight"] == within).mean() < 0.6
    assert release(edges, budget=0.5, keep=["weight"])[2].verdict == "exposed"


def test_repeats_that_pick_out_the_group_do_not_stay(release):
    edges = tables()[0][["source", "target"]]
    new = release(edges.loc[edges.index.repeat(1 + 9 * edges.isin(GROUP).all(axis=1))], budget=1)[0]
    assert not new.duplicated().any()


@pytest.mark.parametrize("how", [{"members": FEW[:2], "decoys": 1}, {"budget": 1}])
def test_node_columns_that_show_the_old_edges_are_left_out(release, random, how):
    edges, nodes = tables()
    graph = network()
    place = nx.spring_layout(graph, seed=0)
    stale = {
        "row": range(60),
        "out_degree": nodes["id"].map(graph.degree),
        "best_friend": [random.choice(list(graph[node])) for node in nodes["id"]],
        "manager_id": nodes["id"] // 10 * 10,
        "email": [f"{random.integers(10**6)}@firm.org" for _ in range(60)],
        "Modularity Class": random.integers(3, size=60),
        "x": [place[node][0] for node in nodes["id"]],
        "y": [place[node][1] for node in nodes["id"]],
        **dict.fromkeys(("r", "g", "b", "size"), nodes["id"] % 5 * 50),
    }
    harmless = {name: random.integers(top, size=60) for name, top in (("hobby", 6), ("is_manager", 2), ("dept_id", 5))}
    _, table, made = release(edges, nodes.assign(**harmless, **stale), **how)
    assert list(table) == ["id", "age", "town", *harmless]
    assert left_out(made) == set(stale)


def test_with_a_budget_node_columns_that_point_at_the_group_are_left_out(release, random):
    edges, nodes = tables()
    member = nodes["id"].isin(GROUP)
    proxies = {
        "flag": np.where(member, "", "x"),
        "email": [f"{random.integers(10**6)}@{'union' if each else 'firm'}.org" for each in member],
        "desk": np.where(member, 500, 0) + random.choice([0, 1000], 60) * ~member + random.integers(400, size=60),
        "branch": np.where(member, random.choice(list("ace"), 60), random.choice(list("bdf"), 60)),
        "friends": nodes["id"].map(network().degree),
    }
    assert left_out(release(edges, nodes.assign(**proxies), budget=1, method="dice")[2]) == set(proxies)
    table = release(edges, nodes.assign(**proxies), budget=1, keep=["friends"], drop=["AGE"])[1]
    assert list(table) == ["id", "town", "friends"]


def test_unrelated_columns_are_not_taken_for_giveaways(random):
    marked = np.arange(100) < 6
    columns = [random.integers(levels, size=100) for levels in (2, 10, 40, 10**6) for _ in range(50)]
    assert sum(rule_correlation(Column(pd.Series(cells)), marked) >= 0.5 for cells in columns) <= 1


@BOTH_WAYS
def test_an_edited_row_agrees_with_itself_and_keeps_its_format(release, random, how):
    edges, nodes = tables()
    metres = random.choice(random.uniform(1.5, 2, 50).round(3), 60)
    nodes = nodes.assign(
        name=[f"{random.integers(10**6)}x" for _ in range(60)],
        born=2000 - nodes["age"],
        country=nodes["town"].map({"Oslo": "NO", "Köln": "DE", "東京": "JP"}),
        metres=metres,
        feet=(metres / 0.3048).round(2),
        score=[f"{x:.5f}" for x in random.normal(nodes["id"] % 5 / 4)],
    )
    table = release(edges, nodes, **how)[1]
    old = nodes.sort_values("id", ignore_index=True).astype(str)
    assert table["name"].tolist() == old["name"].tolist()
    assert (table != old)[["age", "town", "metres", "score"]].any().all()
    for tied in (["age", "born"], ["town", "country"], ["metres", "feet"]):
        assert set(table[tied].itertuples(index=False)) <= set(old[tied].itertuples(index=False))
    assert all(re.fullmatch(r"-?\d\.\d{5}", cell) for cell in table["score"])
    assert table["score"].nunique() >= 57


@BOTH_WAYS
def test_new_rows_of_a_sparse_matrix_are_no_copies_and_no_column_names_the_group(tmp_path, random, how):
    is_member = np.isin(np.arange(60), GROUP if "budget" in how else FEW)
    words = sparse.csr_array(np.column_stack([is_member, random.random((60, 300)) < 0.1])).astype(np.float32)
    sparse.save_npz(tmp_path / "x.npz", words)
    tables()[0].to_csv(tmp_path / "e.csv", index=False)
    options = {"members": GROUP} | how
    members = list(map(str, options.pop("members")))
    gv.conceal(tmp_path / "e.csv", members, tmp_path / "x.npz", seed=0, **options).save(tmp_path / "out")
    new = sparse.load_npz(tmp_path / "out/release/x.npz").toarray()
    assert 3 < (new != words.toarray())[:, 1:].any(axis=1).sum() <= 24
    assert new[:, 0].sum() < 4
    assert len(np.unique(new, axis=0)) == 60
    assert set(np.unique(new)) == {0, 1}
