"""Columns that restate each other, such as a postcode and its town. An edit that broke the tie would show."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import stats

from graphveil.io.columns import Column
from graphveil.io.reading import Network

MOST_COLUMNS = 60  # Every pair is compared, so wider tables are not checked.
_LEAST_EVIDENCE, _SAMPLE = 5, 200


def consistent(network: Network, changed: dict[str, pd.Series], released: list[str]) -> dict[str, pd.Series]:
    """The changed columns, less those whose change another released column, or the ids, would contradict."""
    if len(released) > MOST_COLUMNS:
        return changed
    old = {name: network.columns[name] for name in released} | {"": Column(network.ids.to_series())}
    new = old | {name: Column(cells) for name, cells in changed.items()}
    ties = [(a, b, tie) for a in changed for b in old if a != b for tie in _TIES if tie(old[a], old[b])]
    while broken := {a for a, b, tie in ties if new[a] is not old[a] and (tie is _quoted or not tie(new[a], new[b]))}:
        new |= {name: old[name] for name in broken}
    return {name: cells for name, cells in changed.items() if new[name] is not old[name]}


def determines(a: np.ndarray, b: Column) -> bool:
    """Whether rows that agree in the codes ``a`` always agree in ``b``, in more cases than just b's usual value."""
    unusual = b.codes != b.counts.argmax()
    evidence = unusual.sum() - len(pd.unique(a[unusual]))
    return bool(evidence >= _LEAST_EVIDENCE and len(pd.unique(a * len(b.values) + b.codes)) == len(pd.unique(a)))


def computed(numbers: pd.DataFrame, invented: Collection[str], fixed: Collection[str]) -> list[str]:
    """Columns to leave out, the last first, because they follow from the others and ``invented`` values would not.

    An exact copy is invented alike, and columns whose values are all copied from one row still agree.
    """
    found: list[str] = []
    numbers = numbers.iloc[:: len(numbers) // (10 * _SAMPLE) + 1]
    names = [name for name in numbers.columns[::-1] if name not in fixed] if numbers.shape[1] <= MOST_COLUMNS else []
    for name in names:
        known = numbers[numbers[name].notna()].dropna(axis=1).drop(columns=found, errors="ignore")
        sources = [each for each in known if {name, each} & {*invented} and not known[each].equals(known[name])]
        if sources and len(known) > 2 * (len(sources) + _LEAST_EVIDENCE) and _follows(known[[name, *sources]]):
            found.append(name)
    return found


def _follows(table: pd.DataFrame) -> bool:
    """Whether the first column is nearly a sum or a product of the others, or rises or falls with one of them."""
    for scale in (table, np.log(table.abs() + 1e-300), table.rank()):
        own, *others = ((scale - scale.mean()) / scale.std()).fillna(0).to_numpy().T
        rest = own - np.linalg.lstsq(np.transpose(others), own, rcond=None)[0] @ others
        if np.ptp(np.quantile(rest, [0.1, 0.9])) < 0.05 * stats.iqr(own):
            return True
    return False


def _in_step(a: Column, b: Column) -> bool:
    if a.numbers is None or b.numbers is None or min(len(a.values), len(b.values)) <= _LEAST_EVIDENCE:
        return False
    return bool(abs(stats.spearmanr(a.features()[:, 0], b.features()[:, 0]).statistic) > 1 - 1e-9)


def _quoted(a: Column, b: Column) -> bool:
    """Whether the text in ``b`` spells out the row's value of ``a``, as an address does a town."""
    if b.numbers is not None or b.width:
        return False
    values, texts = ([re.sub(r"\W", "", str(x)).lower() for x in each.values[each.codes[:_SAMPLE]]] for each in (a, b))
    values = [value[:5] for value in values]  # Numbers may be rounded differently.
    own, other = (
        np.mean([bool(v) and v in t for v, t in zip(values, each, strict=True)]) for each in (texts, texts[::-1])
    )
    return bool(own > 0.8 and own > other + 0.2)


_TIES = (lambda a, b: determines(a.codes, b), lambda a, b: determines(b.codes, a), _in_step, _quoted)
