"""``--new-ids``: a random number in place of each id, for networks whose ids tell members from decoys."""

import numpy as np
import pandas as pd

from graphveil.io.formats.parsed import RIGHT
from graphveil.io.network import Network, are_whole_numbers, id_order


def draw_new_ids(network: Network, earlier: dict[str, str], seed: np.random.SeedSequence) -> pd.Series:
    """Each node's new id, by its old one. Those of an earlier release stay, and are never given to another node."""
    random = np.random.default_rng(seed)
    kept = pd.Series(earlier, pd.Index(earlier, dtype="str"), dtype="str")
    everyone = network.ids.union(kept.index)
    everyone = everyone[id_order(everyone)]
    on_right = network.main.on_right
    sides = [everyone] if on_right is None else [everyone[~on_right(everyone)], everyone[on_right(everyone)]]
    drawn = [kept]
    for side in sides:
        waiting = side[~side.isin(kept.index)]
        numbers = _numbers_for(side)
        free = numbers[~numbers.isin(kept)][: len(waiting)]
        drawn.append(pd.Series(free[random.permutation(len(free))], waiting))
    return pd.concat(drawn)


def _numbers_for(ids: pd.Index) -> pd.Index:
    """The ids themselves if they count up without a gap, as a matrix's rows must; or else 1, 2 and so on."""
    prefix = RIGHT if ids.str.startswith(RIGHT).all() else ""
    bare = ids.str.removeprefix(prefix)
    first = 1
    if are_whole_numbers(bare) and np.ptp(bare.astype(np.int64)) == len(ids) - 1:
        first = bare.astype(np.int64).min()
    return prefix + pd.RangeIndex(first, first + len(ids)).astype("str")
