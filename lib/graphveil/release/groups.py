"""The groups that a user means, by name."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from graphveil.io.groups import find_group
from graphveil.io.network import Network


def find_groups(network: Network, members: Any, column: str | None, values: Any) -> dict[str, pd.Index]:
    """Each group's ids.

    ``members`` is one group (ids, or a file of them), a list of groups, or a dictionary of them by name. ``values``
    is one value of ``column``, or a list.
    """
    found = {name: find_group(network, group, None, None) for name, group in _named(members).items()}
    values = [] if values is None else [values] if pd.api.types.is_scalar(values) else list(values)
    if not (found or values) or bool(values) != (column is not None):
        raise ValueError("name each group either with --members FILE, or with --column and --value")
    for value in map(str, values):
        found[f"{column}={value}"] = find_group(network, None, column, value)
    if len({node for group in found.values() for node in group.tolist()}) == len(network.ids):
        raise ValueError("the groups cover all nodes, so there is nobody to hide among")
    return {name: network.ids[group] for name, group in found.items()}


def _named(members: Any) -> dict[str, Any]:
    if members is None:
        return {}
    if isinstance(members, dict):
        return {str(name): Path(group) if isinstance(group, str) else group for name, group in members.items()}
    if isinstance(members, str | Path):
        members = [Path(members)]
    if not isinstance(members, Iterable):
        raise ValueError(f"members must be a list of node ids, not {members!r}")
    # A tuple may be one node of a NetworkX graph.
    several = isinstance(members, list | tuple) and members and not any(map(_may_be_id, members))
    groups = members if several else [members]
    return {str(group) if isinstance(group, Path) else f"group {i}": group for i, group in enumerate(groups, 1)}


def _may_be_id(item: Any) -> bool:
    return isinstance(item, str | tuple) or not isinstance(item, Iterable | Path)
