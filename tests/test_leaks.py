"""The ways in which a release could tell edited from original, or point at the group."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from saved import GROUP, network, tables
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

import graphveil as gv
from graphveil.io.columns import Column
from graphveil.release import draft
from graphveil.release.edges import without_isolating
from graphveil.release.findings import traces
from graphveil.release.giveaways import pointing
from graphveil.release.imitation import Imitation

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Releases two tables without auditing them. Gives both back as text, with ``added`` marking the new edges."""
    monkeypatch.setattr(draft, "audit", lambda *_, **__: None)

    def make(edges, nodes=None, group=GROUP, method="disperse", **options):
        (out := tmp_path / "out").mkdir(exist_ok=True)
        edges.to_csv(tmp_path / "e.csv", index=False)
        (tables()[1] if nodes is None else nodes).to_csv(tmp_path / "n.csv", index=False)
        read = gv.read_network(tmp_path / "e.csv", tmp_path / "n.csv")
        made = draft.Drafter(read, np.array(group), method, 0, **options).draft(1, out)
        new, table = (pd.read_csv(out / name, dtype=str, keep_default_na=False) for name in ("e.csv", "n.csv"))
        new = new.astype({"source": int, "target": int})
        old = set(map(frozenset, edges[["source", "target"]].to_numpy().tolist()))
        new["added"] = [frozenset(pair) not in old for pair in new[["source", "target"]].to_numpy().tolist()]
        assert new["added"].sum() > 10
        return new, table, made

    return make


@pytest.fixture
def random():
    return np.random.default_rng(0)


def flipped(edges, rows=True):
    source, target = np.where(rows, edges[["target", "source"]].T, edges[["source", "target"]].T)
    return edges.assign(source=source, target=target)


def test_the_order_of_the_input_leaves_no_trace(release):
    edges, nodes = tables()  # Listed group by group.
    first, second = release(edges, nodes), release(edges[::-1], nodes[::-1])
    assert first[0].equals(first[0].sort_values(["source", "target"]))
    assert first[1]["id"].tolist() == list(map(str, range(60)))
    assert first[1].equals(second[1])


@pytest.mark.parametrize("rule", ["rising", "falling", "both ways", "acyclic", "twice", "undirected"])
def test_added_edges_are_listed_by_the_rule_of_the_others(release, random, rule):
    edges = tables()[0]
    order = {"falling": -np.arange(60), "acyclic": random.permutation(60)}.get(rule, np.arange(60))
    edges = flipped(edges, order[edges["source"]] > order[edges["target"]])
    if rule in ("both ways", "twice"):
        edges = pd.concat([edges, flipped(edges) if rule == "both ways" else edges])
    new = release(tables()[0].assign(Type="Undirected") if rule == "undirected" else edges)[0]
    arcs = nx.from_pandas_edgelist(new, edge_attr="weight", create_using=nx.MultiDiGraph)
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
    new = release(edges)[0].astype({"weight": int})
    kept, added = (rows for _, rows in new.groupby("added"))
    assert len(kept.merge(edges)) == len(kept)
    assert (kept["source"] == kept["target"]).sum() == 1
    assert 0.15 < added["source"].isin(GROUP).mean() < 0.85


def test_a_classifier_cannot_tell_added_edges_by_their_cells(release, random):
    graph = nx.planted_partition_graph(5, 40, 0.4, 0.02, seed=0)
    edges, m = nx.to_pandas_edgelist(graph), graph.number_of_edges()
    edges = edges.assign(
        number=random.permutation(2 * m)[:m],
        Id=random.permutation(m) + 100,
        weight=[f"{x:.5f}" for x in random.lognormal(size=m)],
        exact=random.random(m),
        calls=np.where(random.random(m) < 0.3, "", random.geometric(0.4, m).astype(str)),
        time=(pd.Timestamp("2020") + pd.to_timedelta(random.integers(0, 10**6, m), "min")).strftime("%FT%TZ"),
        kind=random.choice(["call", "mail"], m),
    )
    new = release(edges, pd.DataFrame({"id": range(200)}), group=range(80, 120))[0]
    assert new["Id"].tolist() == [str(100 + i) for i in range(len(new))]
    assert new["number"].tolist() == [str(i) for i in range(len(new))]
    assert new["weight"].str.fullmatch(r"\d+\.\d{5}").all()
    assert new["time"].str.fullmatch(r"202\d-\d\d-\d\dT\d\d:\d\d:00Z").all()
    assert all(str(float(cell)) == cell for cell in new["exact"])
    clues = []
    for _, cells in new[["weight", "exact", "calls", "time", "kind"]].items():
        clues += [cells.str.len(), cells.map(cells.value_counts()), cells.rank(), cells.str[-1:].rank()]
    forest = ExtraTreesClassifier(30, min_samples_leaf=5, random_state=0)
    guess = cross_val_predict(forest, np.column_stack(clues), new["added"], cv=3, method="predict_proba")
    assert roc_auc_score(new["added"], guess[:, 1]) < 0.6


@pytest.mark.parametrize(
    "style",
    [
        lambda x: f"{x:.2f}",
        lambda x: f"{x:.2f}".replace(".", ","),
        lambda x: f"{x:,.2f}",
        lambda x: f"{x:.18e}",
        lambda x: f"{x:.6g}",
        lambda x: str(round(x, 2)),
        lambda x: str(np.float32(x)),
        lambda x: str(float(np.float32(x))),
        lambda x: str(round(x) * 1000),
    ],
)
def test_new_numbers_are_new_and_printed_like_the_others(random, style):
    column = Column(pd.Series([style(x) for x in random.uniform(0, 90_000, 200).tolist()]))
    cells = Imitation(column).like(column.codes, random.random(200))
    assert np.isin(cells, column.values).mean() < 0.1
    numbers = Column(pd.Series(cells)).features()[:, 0].tolist()
    whole = style(1.0) == "1000"
    assert [style(x / 1000 if whole else x) for x in numbers] == cells.tolist()


@pytest.mark.parametrize("step", [1, 10**6])
def test_new_numbers_too_long_for_a_float_end_like_the_others(random, step):
    column = Column(pd.Series(random.integers(10**18, 2 * 10**18, 200) // step * step).astype(str))
    numbers = Imitation(column).like(column.codes, random.random(200)).astype(np.int64)
    assert not (numbers % step).any()
    assert 0.35 < (numbers // step % 2).mean() < 0.65


def test_new_times_have_their_own_fractions_of_a_second(random):
    times = pd.Timestamp("2020") + pd.to_timedelta(random.integers(10**13, size=200), "us")
    column = Column(pd.Series(times.strftime("%FT%T.%f000Z")))
    cells = pd.Series(Imitation(column).like(column.codes, random.random(200)))
    assert cells.str.fullmatch(r"2020-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}000Z").all()
    assert cells.str[20:26].isin(times.strftime("%f")).mean() < 0.05


def test_edge_columns_that_mark_the_group_or_cannot_be_imitated_do_not_stay(release, random):
    edges = tables()[0]
    edges = flipped(edges, random.random(len(edges)) < 0.5)
    inside = edges[["source", "target"]].isin(GROUP).all(axis=1)
    edges = edges.assign(
        weight=edges["weight"] + 10 * inside,
        kind=np.where(inside, "union", "work"),
        note=[f"met on day {i * 7}" for i in range(len(edges))],
        sender_team=edges["source"] % 3,
        jaccard=edges["weight"] / 7,
        share=(edges["weight"] / edges.groupby("source")["weight"].transform("sum")).round(3),
    )
    new, _, made = release(edges)
    assert list(new) == ["source", "target", "weight", "kind", "added"]
    assert set(new["weight"]) == set("1234")
    assert set(new["kind"]) == {"work"}
    assert {("edge", "weight"), ("edge", "kind")} <= set(made.edited)
    assert set(made.left_out) == {("edge", name) for name in ("note", "sender_team", "jaccard", "share")}


def test_edge_columns_whose_rule_new_values_would_break_are_left_out(release, random):
    edges = tables()[0]
    m, u, v = len(edges), edges["source"], edges["target"]
    cost, fee, millis = random.lognormal(size=m), random.random(m), random.integers(3 * 10**11, 4 * 10**11, m)
    harmless = {"cost": cost, "same": cost, "fee": fee, "quarter": edges["weight"] / 4, "time": millis}
    ruled = {
        "inverse": (1 / cost).round(3),
        "total": cost + fee,
        "product": fee * edges["weight"],
        "post": (random.permutation(millis) << 22) + random.integers(3, size=m),
        "stamp": pd.to_datetime(random.permutation(millis), unit="ms").strftime("%Y%m%d%H%M%S"),
        "key": u * 1000 + v,
        "joined": u.astype(str) + v.astype(str),
        "paymentId": random.integers(10**6, size=m),
    }
    new, _, made = release(edges.assign(**harmless, **ruled))
    assert set(made.left_out) == {("edge", name) for name in ruled}
    assert new["same"].equals(new["cost"])
    assert list(release(edges.assign(cost=cost, inverse=1 / cost), keep=["inverse"])[2].left_out) == [("edge", "cost")]


@pytest.mark.parametrize(("within", "between"), [("21", "1"), ("1", "21"), ("1", "-1"), ("intra", "inter")])
def test_cells_that_lead_louvain_to_the_group_are_drawn_afresh(release, within, between):
    edges = nx.to_pandas_edgelist(nx.gnp_random_graph(60, 0.5, seed=0))
    inside = edges["source"] % 5 == edges["target"] % 5  # Every group's edges are heavy, so no rule picks out one.
    new = release(edges.assign(weight=np.where(inside, within, between)))[0]
    weights = new[new[["source", "target"]].isin(GROUP).all(axis=1)]["weight"]
    assert (weights == within).mean() < 0.6


def test_redrawn_rows_agree_with_themselves_and_do_not_repeat(release, random):
    edges = pd.concat([tables()[0]] * 2, ignore_index=True)
    inside = edges[["source", "target"]].isin(GROUP).all(axis=1)
    calls = random.integers(1, 5, len(edges))
    edges = edges.assign(weight=calls + 10 * inside, twice=2 * (calls + 10 * inside), cost=random.random(len(edges)))
    new = release(edges)[0].astype({"weight": int, "twice": int})
    assert new["weight"].max() < 5
    assert (new["twice"] == 2 * new["weight"]).all()
    assert not new.duplicated().any()
    new = release(edges, keep=["cost"])[0]
    assert new["weight"].astype(int).max() < 5
    assert len(new.merge(edges.astype({"cost": str}), on=["source", "target", "cost"])) == (~new["added"]).sum()


def test_repeats_that_pick_out_the_group_do_not_stay(release):
    edges = tables()[0][["source", "target"]]
    new, _, made = release(edges.loc[edges.index.repeat(1 + 9 * edges.isin(GROUP).all(axis=1))])
    assert not new.duplicated().any()
    assert "repeats picked out" in made.edited["edge", "(all rows)"]


def test_node_columns_that_point_at_the_group_or_the_edits_are_left_out(release, random):
    (edges, nodes), graph = tables(), network()
    member, place = nodes["id"].isin(GROUP), nx.spring_layout(graph, seed=0)
    telling = {
        "team": nodes["id"] % 5,
        "flag": np.where(member, "", "x"),
        "email": [f"{random.integers(10**6)}@{'union' if each else 'firm'}.org" for each in member],
        "desk": np.where(member, 500, 0) + random.choice([0, 1000], 60) * ~member + random.integers(400, size=60),
        "branch": np.where(member, random.choice(list("ace"), 60), random.choice(list("bdf"), 60)),
        "row": range(60),
        "friends": nodes["id"].map(graph.degree),
        "influence": nodes["id"].map(nx.pagerank(graph, weight=None)),
        "mentor": [random.choice(list(graph[node])) for node in nodes["id"]],
        "Modularity Class": random.integers(3, size=60),
        "x": [place[node][0] for node in nodes["id"]],
        "y": [place[node][1] for node in nodes["id"]],
    }
    _, table, made = release(edges, nodes.assign(**telling), naming="team")
    assert list(table) == ["id", "age", "town"]
    assert set(made.left_out) == {("node", name) for name in telling}
    table = release(edges, nodes.assign(**telling), keep=["friends"], drop=["AGE"])[1]
    assert list(table) == ["id", "town", "friends"]


def test_unrelated_columns_are_not_taken_for_giveaways(random):
    marked = np.arange(100) < 6
    columns = [random.integers(levels, size=100) for levels in (2, 10, 40, 10**6) for _ in range(50)]
    assert sum(pointing(Column(pd.Series(cells)), marked) >= 0.5 for cells in columns) <= 1


def test_edited_cells_keep_their_kind_their_format_and_their_blanks(release, random):
    edges, nodes = tables()
    score = [f"{x:.3f}" for x in random.normal(nodes["id"] % 5 / 4)]
    nodes = nodes.assign(
        score=np.where(np.arange(60) % 7, score, "NA"), town=nodes["town"].where(np.arange(60) % 4 > 0, "")
    )
    _, table, made = release(edges, nodes)
    old = nodes.sort_values("id", ignore_index=True).astype(str)
    changed = table != old
    assert changed[["age", "town", "score"]].any().all()
    assert set(np.flatnonzero(changed.any(axis=1))) <= set(GROUP)
    assert table.isin(["", "NA"]).equals(old.isin(["", "NA"]))
    assert all(re.fullmatch(r"NA|-?\d\.\d{3}", cell) for cell in table["score"])
    assert table["age"].str.isdigit().all()
    assert set(table["town"]) == set(old["town"])
    assert made.after.features[GROUP, 0].tolist() == table["age"][GROUP].astype(int).tolist()


def test_no_edit_contradicts_another_column(release):
    edges, nodes = tables()
    nodes = nodes.assign(born=2000 - nodes["age"], address=nodes["id"].astype(str) + " High Street, " + nodes["town"])
    table = release(edges, nodes)[1]
    assert (table["age"].astype(int) + table["born"].astype(int) == 2000).all()
    assert all(town in address for town, address in zip(table["town"], table["address"], strict=True))


def test_traces_that_cannot_be_removed_are_warned_of(release, random, tmp_path):
    def warnings(edges, nodes, method):
        made = release(edges, nodes, method=method)[2]
        return " ".join(traces(gv.read_network(tmp_path / "e.csv", tmp_path / "n.csv"), np.array(GROUP), made))

    nodes = pd.DataFrame(random.binomial(1, 0.3, (60, 30))).add_prefix("f").reset_index(names="id")
    assert not warnings(tables()[0], nodes, "disperse")
    assert "very same attributes" in warnings(tables()[0], nodes, "fcom_dice")
    survey = pd.DataFrame([(u, (u + k) % 60) for u in range(60) for k in (1, 5, 10, 15)], columns=["source", "target"])
    assert "same number of edges" in warnings(survey, nodes, "dice")


def test_no_node_loses_its_last_edge(triangles):
    edits = without_isolating(triangles, gv.dice(triangles, [0, 1, 2], budget=1, p=1, seed=0))
    assert len(edits) >= 1
    assert triangles.apply(edits).degrees.all()
