"""Which two columns of a table of edges name the nodes."""

import re
from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from graphveil.io.columns import MISSING, plain

NUMBER = r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?"
_USUAL = [
    re.compile(rf"(node|vertex)?({names})(node|vertex|user)?(id|name)?|(id|node|nodeid|vertex|user|txid|v|n){place}")
    for names, place in (
        ("source|src|from|sender|ego|u", "[1a]"),
        ("target|tgt|dst|dest|destination|to|receiver|recipient|alter|v", "[2b]"),
    )
]
_PAIR = re.compile(r"(.+)1 \1[2]|(.{3,})a \2b|(?:from|source)(.+) (?:to|target)\3")  # author1 and author2, say.
_ATTRIBUTES = ("weight", "time", "timestamp", "date")  # Titles that describe an edge and never name its end.
_SAMPLE = 100_000  # Rows.
_MOST_COMPARED = 8  # Columns.
_MOST_LOOPS = 1 / 3  # As a share of the rows. Two columns of a sparse matrix agree in most.
_BY_CHANCE = 2  # Any two columns of small numbers may share this many values.


def named_ends(titles: Sequence[str], wanted: Sequence[str] = ()) -> tuple[str, str] | None:
    """The titles that the user asked for, or else those with usual names."""
    patterns = [re.compile(plain(name)) for name in wanted] or _USUAL
    source, target = (next((title for title in titles if each.fullmatch(plain(title))), None) for each in patterns)
    return (source, target) if source and target and source != target else None


def are_a_pair(first: str, second: str) -> bool:
    return first != "column 1" and bool(_PAIR.fullmatch(f"{plain(first)} {plain(second)}"))


def holds_numbers(cells: pd.Series) -> bool:
    known = cells[~cells.str.lower().isin(MISSING)]
    return bool(len(known) and known.str.fullmatch(NUMBER).all())


def ends_of(cells: pd.DataFrame, wanted: Sequence[str]) -> tuple[str, str]:
    """The columns that the user names, that have usual names, or that come first; or an error that names the doubt."""
    names = list(cells)
    if wanted:
        by_place = [f"column {place + 1}" for place in range(len(names))]
        if ends := named_ends(names, wanted):
            return ends
        if ends := named_ends(by_place, wanted):
            return names[by_place.index(ends[0])], names[by_place.index(ends[1])]
        raise ValueError(f"it has no columns {' and '.join(wanted)}, only {', '.join(names[:20])}")
    if len(names) < 2:
        raise ValueError(
            "an edge list needs two columns, separated by commas, semicolons, tabs or spaces; "
            "an adjacency list, with all of a node's neighbours on its line, is not read"
        )
    lacks_one_title = len(names) > 2 and names[0] == "column 1" and names[1] != "column 2"
    if lacks_one_title and holds_numbers(cells[names[0]].iloc[:_SAMPLE]):  # pandas and R number the rows.
        names = names[1:]
    first_two = names[0], names[1]
    ends = named_ends(names) or first_two
    if attribute := next((name for name in ends if plain(name) in _ATTRIBUTES), None):
        raise ValueError(
            f"it is not clear that {ends[0]} and {ends[1]} name the nodes, since {attribute} is an edge's attribute; "
            "name the two columns that do with --ends"
        )
    if len(names) == 2 or named_ends(first_two):
        return ends

    compared = list(dict.fromkeys([*ends, *names[:_MOST_COMPARED]]))
    sample = cells[compared].iloc[:: len(cells) // _SAMPLE + 1]
    values = {name: set(sample[name].unique().tolist()) - {""} for name in compared}
    if ends == first_two:
        doubt = _doubt(sample, values, ends)
    else:  # "from" and "to" may well be dates.
        in_first_two, in_ends = (len(values[a] & values[b]) for a, b in (first_two, ends))
        is_outdone = in_first_two > max(in_ends, _BY_CHANCE)
        doubt = f"{' and '.join(first_two)} have more values in common" if is_outdone else ""
    if doubt:
        raise ValueError(
            f"it is not clear that {ends[0]} and {ends[1]} name the nodes, since {doubt}; "
            f'name the two columns that do, as in --ends "{ends[0]},{ends[1]}"'
        )
    return ends


def _doubt(sample: pd.DataFrame, values: dict[str, set[str]], ends: tuple[str, str]) -> str:
    """Why the first two columns may not be the ends. Those of an edge list draw on the same ids."""

    def overlap(a: str, b: str) -> float:
        return len(values[a] & values[b]) / max(len(values[a] | values[b]), 1)

    text_columns = tuple(name for name in sample if not holds_numbers(sample[name]))
    if text_columns == ends:
        return ""
    are_untitled_numbers = not text_columns and all(re.fullmatch(r"\D*\d+", name) for name in values)
    is_wide = len(values) > 4
    is_two_whole_rows = len(sample) == 2 and not (sample.apply(pd.to_numeric, errors="coerce") % 1).any(axis=None)
    if are_untitled_numbers and is_two_whole_rows:
        return "its two rows may be PyG's edge_index, with an edge in each column (if so, use its transpose)"
    if are_untitled_numbers and is_wide:
        return "it looks like a matrix that is not square"
    ids = pd.Series(list(values[ends[0]] | values[ends[1]]))
    if ids.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").any():
        return "they hold fractions, like a matrix"
    loops = (sample[ends[0]] == sample[ends[1]]).mean()
    if len(sample) > 1 and (ids.isin(["0", "1"]).all() or loops > _MOST_LOOPS):
        return "they hold the same few values, like a matrix"
    if are_a_pair(*ends):
        return ""
    # In a wide table of numbers, such as a matrix of counts, any two columns are much alike.
    to_beat = overlap(*ends) * (0.8 if is_wide and not text_columns else 1)
    for a, b in combinations(values, 2):
        if (a, b) != ends and overlap(a, b) > to_beat and len(values[a] & values[b]) > _BY_CHANCE:
            return f"{a} and {b} have as many values in common, or more"
    return "" if overlap(*ends) else "they have no value in common"
