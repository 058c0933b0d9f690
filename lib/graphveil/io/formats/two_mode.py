"""Edge lists whose two columns count different things, so that user 1 is not item 1."""

import re
from dataclasses import replace
from typing import Any

from graphveil.io.columns import plain
from graphveil.io.formats.parsed import RIGHT, Contents, ParsedFile, has_right_prefix, positions_in

_PEOPLE = "user|customer|client|buyer|person|member|author|actor|reviewer|student|patient|employee|donor|director"
_THINGS = (
    "item|product|movie|film|book|song|track|video|game|article|paper|post|tag|business|venue|event|meeting|course"
    "|project|group|club|board|committee"
)


def with_two_kinds(parsed: ParsedFile, known: bool | None) -> ParsedFile:
    """Tell people from things, if the columns are so named and share an id. In a copy, that is already ``known``."""
    if parsed.edges is None or parsed.nodes is not None or parsed.on_right is not None or known is False:
        return parsed
    people, things = (
        next((end for end in parsed.ends if re.fullmatch(f"({kinds})s?(id|no)?", plain(end))), None)
        for kinds in (_PEOPLE, _THINGS)
    )
    if people is None or things is None:
        return parsed
    if known or (positions_in(parsed.edges[people], parsed.edges[things]) >= 0).any():
        return with_sides_apart(replace(parsed, ends=(people, things)))
    return parsed


def with_sides_apart(parsed: ParsedFile) -> ParsedFile:
    """The ids of the second end get a prefix, which they lose again in writing."""
    assert parsed.edges is not None
    right = parsed.ends[1]

    def write(tables: Contents) -> Any:
        edges = tables.edges.assign(**{right: tables.edges[right].str.removeprefix(RIGHT)})
        return parsed.write(tables._replace(edges=edges))

    edges = parsed.edges.assign(**{right: RIGHT + parsed.edges[right]})
    note = f"it has two sides; the nodes of {right!r} are called {RIGHT}1 and so on"
    return replace(parsed, write=write, edges=edges, on_right=has_right_prefix, notes=[*parsed.notes, note])
