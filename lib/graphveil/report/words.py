"""What the reader sees in place of column names, and numbers as text."""

import math
import re
from collections.abc import Iterable

import pandas as pd

from graphveil.exposure.adversaries import label
from graphveil.hiding import METHODS

NAMES = {
    "mu": "Mixing μ",
    "sigma_c": "Feature separation σc",
    "min_community": "Smallest community",
    "budget": "Budget (share of internal edges)",
    "p": "Share of deletions p",
    "method": "Method",
    "network": "Network",
    "score": "Score",
    "trials": "Trials",
    "descriptor": "Descriptor",
    "m1": "M1 (spread)",
    "m2": "M2 (crowd)",
    "ecs": "ECS (agreement)",
    "clusters": "Clusters used",
    "edits": "Edges changed",
    "feature_rows": "Feature rows changed",
    "member_degree_change": "Members' degree change",
    "outsider_degree_change": "Outsiders' degree change",
    "modularity_change": "Change in modularity",
    "leiden_outside": "Leiden agreement outside",
    "analysis": "Analysis",
    "variant": "Variant",
    "clean": "Unedited",
    "graphveil.detection:TUNED_DMON": "DMoN, tuned",
    "detector": "Detector",
    "f1": "F1",
    "random_hosts": "FCom-DICE, random hosts",
    "none": "No edits",
    "exposure": "Exposure",
    "chance": "Chance",
    "knows_members": "Knows some members",
    "knows_method": "Knows the method",
    "deception": "Deception score",
    "standard": "All assumptions",
    "no_rows": "No feature rows",
    "quarter_rows": "A quarter of the rows",
    "half_rows": "Half of the rows",
    "binary": "Binary features",
    "counts": "Count features",
    "unaligned": "Unaligned features",
    "neighbourhood": "Neighbourhood only",
    "lfr": "LFR",
    "wiki": "Wiki",
    "facebook": "Facebook",
    "bitcoin": "Bitcoin",
    "karate": "Karate club",
    "les_miserables": "Les Misérables",
    "southern_women": "Southern women",
    "cora": "Cora",
    "citeseer": "CiteSeer",
    "pubmed": "PubMed",
    "reached": "Perturbation rate (%)",
    "density": "Least density d",
    "heuristic": "Heuristic",
    "victim": "Architecture",
    "covert_share": "Covert share of the budget",
    "growth": "Edges added",
    "frozen": "Frozen accuracy (%)",
    "retrained": "Retrained accuracy (%)",
    "frozen_change": "Frozen change (points)",
    "retrained_change": "Retrained change (points)",
    "frozen_loss": "Frozen loss (points)",
    "retrained_loss": "Retrained loss (points)",
    "changed": "Predictions changed, frozen",
    "changed_retrained": "Predictions changed, retrained",
    "drift": "Embedding drift (%)",
    "attempts": "Attempts",
    "miss_rate": "Misses (% of attempts)",
    "recent_miss_rate": "Misses since the last point (%)",
    "moved": "Measured change",
    "poster_bound": "The poster's bound",
    "guaranteed_bound": "Guaranteed bound",
    "centroid_distance": "Centroid distance",
    "size": "Size",
    "edge_ratio": "Outside/inside edges",
    "mean_degree": "Mean degree",
    "community_degree": "Community degree",
    "mean_betweenness": "Mean betweenness",
    "community_betweenness": "Community betweenness",
    "mean_closeness": "Mean closeness",
    "community_closeness": "Community closeness",
}
SYMBOLS = {"mu": "μ =", "sigma_c": "σc =", "p": "p =", "budget": "budget"}
MISSING = "n/a"


def name(key: str) -> str:
    return NAMES.get(key, METHODS[key].label if key in METHODS else label(key))


def level(value: object) -> str:
    """A setting as a label. The only setting that can be missing is σc, which then means original features."""
    if isinstance(value, str):
        return name(value)
    return "original" if pd.isna(value) else f"{value:g}"


def number(value: float, style: str = ".3f") -> str:
    """A number with a real minus sign, and with none where it rounds to zero."""
    if not math.isfinite(value):
        return MISSING
    text = format(value, style)
    return text.replace("-", "−") if re.search("[1-9]", text) else text.replace("-", "")


def interval(row: pd.Series | pd.DataFrame, style: str = ".3f") -> str:
    """A row of ``statistics.estimate``, or a table of one row, as "0.31 (0.28 to 0.35)"."""
    if isinstance(row, pd.DataFrame):
        row = row.squeeze(axis=0)
    value, low, high = (number(row[part], style) for part in ("value", "low", "high"))
    return value if MISSING in (value, low, high) or low == high else f"{value} ({low} to {high})"


def listed(items: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = list(items) or [""]
    return f"{', '.join(others)} and {last}" if others else last
