"""The release's node table: edited feature rows as cells, and without the columns that would give the group away."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.edits import Edits
from graphveil.io.columns import Column
from graphveil.io.reading import Network
from graphveil.release.giveaways import pointing
from graphveil.release.imitation import Imitation
from graphveil.release.ties import consistent


def telling(columns: dict[str, Column], is_member: NDArray[np.bool_], least: float) -> dict[str, str]:
    """The columns that pick out the group with at least this correlation, each with the reason in words."""
    scores = {name: pointing(column, is_member) for name, column in columns.items()}
    return {name: f"it picks out the group by itself (correlation {x:.2f})" for name, x in scores.items() if x >= least}


def rewrite(
    network: Network, left_out: Collection[str], edits: Edits, random: np.random.Generator
) -> dict[str, pd.Series]:
    """The columns that edits to ``network.graph(without=left_out)`` change. A blank cell stays blank."""
    (nodes, rows), changed, start = edits.rewritten, {}, 0
    for name in network.feature_columns(list(left_out)) if len(nodes) else ():
        column = network.columns[name]
        new, start = rows[:, start : start + column.width], start + column.width
        differs = (new != column.features()[nodes]).any(axis=1) & ~column.blank[column.codes[nodes]]
        if not differs.any():
            continue
        if column.numbers is None:
            # The highest entry; where a row has several or none, a category by its frequency.
            known = np.flatnonzero(~column.blank)
            lots = np.log(column.counts[known]) + random.gumbel(size=new.shape)
            values = column.values[known[np.where(new == new.max(axis=1)[:, None], lots, -np.inf).argmax(axis=1)]]
        else:
            imitation = Imitation(column)
            values = imitation.like(imitation.nearest(new[:, 0]), random.random(len(new)))
        cells = network.nodes[name].copy()
        cells.iloc[nodes[differs]] = values[differs]
        if not cells.equals(network.nodes[name]):
            changed[name] = cells
    return consistent(network, changed, [name for name in network.nodes if name not in left_out])
