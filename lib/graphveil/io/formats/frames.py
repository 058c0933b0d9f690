"""Tables with typed columns: DataFrames and Parquet."""

import io
from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from graphveil.io.columns import plain
from graphveil.io.formats.ends import ends_of
from graphveil.io.formats.parsed import Contents, Hints, ParsedFile, check_unpacked
from graphveil.io.formats.tables import Table, id_column, names_ids, parsed_edges, parsed_nodes
from graphveil.io.formats.typed import CONTAINERS, Codec, restored

_INDEX = "(index)"
_LEAST_CELL = 4  # Bytes that a cell counts for, however few bits it is stored in.


def frame_edges(frame: pd.DataFrame, hints: Hints) -> ParsedFile:
    """An index that has a name or several levels, as after ``groupby``, counts as columns."""
    if _is_square(frame) and not (hints.layout or hints.ends):
        raise ValueError(
            "it looks like an adjacency matrix; pass networkx.from_pandas_adjacency(matrix), or save it as CSV, "
            "or if it lists edges, name their two columns with --ends"
        )
    levels = frame.index.names
    if (len(levels) > 1 or levels[0] is not None) and not frame.columns.isin(levels).any():
        frame = frame.reset_index()
    columns, skipped = _plain_columns(frame)
    codecs = {name: Codec(cells) for name, cells in columns.items()}
    cells = _as_table(codecs)
    ends = ends_of(cells, hints.layout or hints.ends)
    # An edited edge may have either node in either column.
    ids = Codec(pd.concat([columns[end] for end in ends], ignore_index=True), are_ids=True)
    cells[ends[0]] = ids.text.array[: len(frame)]
    cells[ends[1]] = ids.text.array[len(frame) :]
    codecs |= dict.fromkeys(ends, ids)
    parsed = parsed_edges(Table(cells, _writer(columns, codecs), "row"), ends)
    return replace(parsed, skipped=skipped, layout=ends)


def _is_square(frame: pd.DataFrame) -> bool:
    """Whether it is labelled alike on both sides, or has too many columns of numbers to be square by chance."""
    if len(frame) > 2 and frame.index.equals(frame.columns):
        return True
    return len(frame) > 4 and len(frame) == sum(dtype.kind in "biuf" for dtype in frame.dtypes)


def frame_nodes(frame: pd.DataFrame, hints: Hints) -> ParsedFile:
    """The ids are in a column or in the index."""
    assert hints.ids is not None
    columns, skipped = _plain_columns(frame)
    index = {_INDEX: pd.Series(frame.index.to_flat_index())}
    counts_rows = frame.index.name is None and frame.index.dtype.kind == "i"
    columns = columns | index if counts_rows else index | columns
    codecs = {name: Codec(cells) for name, cells in columns.items()}
    floats = {name: Codec(cells, are_ids=True) for name, cells in list(columns.items())[:10] if cells.dtype.kind == "f"}
    candidates = _as_table(codecs | floats)
    if counts_rows and any(names_ids(name) and plain(name).endswith("id") for name in columns):
        del candidates[_INDEX]  # Row numbers that happen to fit would hide a mistake in that column.
    key = hints.layout or id_column(candidates, hints.ids)
    codecs[key] = Codec(columns[key], are_ids=True)
    if key != _INDEX:
        del codecs[_INDEX]
        skipped += [] if counts_rows else ["the index"]
    parsed = parsed_nodes(Table(_as_table(codecs), _writer(columns, codecs), "row"), key)

    def write(tables: Contents) -> pd.DataFrame:
        written = parsed.write(tables)
        return written.set_index(_INDEX).rename_axis(frame.index.name) if key == _INDEX else written

    return replace(parsed, write=write, skipped=skipped, layout=key)


def _plain_columns(frame: pd.DataFrame) -> tuple[dict[str, pd.Series], list[str]]:
    """The columns by their names as text, and the names of those that hold lists or records."""
    if not len(frame):
        raise ValueError("it has no rows")
    names = pd.Index(map(str, frame.columns))
    if not names.is_unique:
        raise ValueError(f"it has more than one column called {names[names.duplicated()][0]!r}")
    columns = {str(label): cells.reset_index(drop=True) for label, cells in frame.items()}
    nested = [name for name, cells in columns.items() if _is_nested(cells)]
    return {name: cells for name, cells in columns.items() if name not in nested}, nested


def _is_nested(cells: pd.Series) -> bool:
    if isinstance(cells.dtype, pd.ArrowDtype):
        return bool(pa.types.is_nested(cells.dtype.pyarrow_dtype))
    kinds = set(map(type, cells)) if cells.dtype == object else set()
    return any(issubclass(kind, CONTAINERS) and kind is not tuple for kind in kinds)  # A tuple may be an id.


def _as_table(codecs: dict[str, Codec]) -> pd.DataFrame:
    table = pd.DataFrame({name: codec.text for name, codec in codecs.items()})
    return table.set_axis(table.index + 1)


def _writer(columns: dict[str, pd.Series], codecs: dict[str, Codec]) -> Callable[[pd.DataFrame], pd.DataFrame]:
    labels = {name: _INDEX if name == _INDEX else cells.name for name, cells in columns.items()}
    dtypes = {name: cells.dtype for name, cells in columns.items()}

    def write(cells: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({labels[name]: restored(codecs[name].values(cells[name]), dtypes[name]) for name in cells})

    return write


def parquet(content: bytes, hints: Hints) -> ParsedFile:
    parsed = (frame_edges if hints.ids is None else frame_nodes)(_read_parquet(content), hints)

    def write(tables: Contents) -> bytes:
        sink = io.BytesIO()
        table = pa.Table.from_pandas(parsed.write(tables), preserve_index=False)
        pq.write_table(table.replace_schema_metadata(), sink)
        return sink.getvalue()

    return replace(parsed, write=write)


def _read_parquet(content: bytes) -> pd.DataFrame:
    """A few kilobytes can stand for gigabytes, so the size is checked before each step that expands the file."""
    metadata = pq.read_metadata(pa.BufferReader(content))
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    check_unpacked(sum(max(chunk.total_uncompressed_size, _LEAST_CELL * chunk.num_values) for chunk in chunks))
    repeating = list({chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page})
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=repeating).read()
    check_unpacked(sum(_expanded_size(chunk) for column in table.columns for chunk in column.chunks))

    # A dictionary would keep its original order, and the values of rows that are gone.
    declared = metadata.schema.to_arrow_schema()
    types = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in declared.types]
    types = [pa.string() if pa.types.is_null(kind) else kind for kind in types]
    table = table.cast(pa.schema(zip(table.column_names, types, strict=True)))
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def _expanded_size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type) and not pa.types.is_primitive(array.type.value_type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices), min_count=0).as_py())
    return int(array.nbytes)
