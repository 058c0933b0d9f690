"""Edge lists whose two columns count different things, so that user 1 is not item 1."""

import re
from dataclasses import replace
from typing import Any

from graphveil.io.columns import plain
from graphveil.io.formats.part import RIGHT, Part, Tables, has_right_prefix, positions_in

_PEOPLE = "user|customer|client|buyer|person|member|author|actor|reviewer|student|patient|employee|donor|director"
_THINGS = (
    "item|product|movie|film|book|song|track|video|game|article|paper|post|tag|business|venue|event|meeting|course"
    "|project|group|club|board|committee"
)


def with_two_kinds(part: Part, known: bool | None) -> Part:
    """Tell people from things, if the columns are so named and share an id. In a copy, that is already ``known``."""
    if part.edges is None or part.nodes is not None or part.on_right is not None or known is False:
        return part
    people, things = (
        next((end for end in part.ends if re.fullmatch(f"({kinds})s?(id|no)?", plain(end))), None)
        for kinds in (_PEOPLE, _THINGS)
    )
    if people is None or things is None:
        return part
    if known or (positions_in(part.edges[people], part.edges[things]) >= 0).any():
        return with_sides_apart(replace(part, ends=(people, things)))
    return part


def with_sides_apart(part: Part) -> Part:
    """The ids of the second end get a prefix, which they lose again in writing."""
    assert part.edges is not None
    right = part.ends[1]

    def write(tables: Tables) -> Any:
        edges = tables.edges.assign(**{right: tables.edges[right].str.removeprefix(RIGHT)})
        return part.write(tables._replace(edges=edges))

    edges = part.edges.assign(**{right: RIGHT + part.edges[right]})
    note = f"it has two sides; the nodes of {right!r} are called {RIGHT}1 and so on"
    return replace(part, write=write, edges=edges, on_right=has_right_prefix, notes=[*part.notes, note])
