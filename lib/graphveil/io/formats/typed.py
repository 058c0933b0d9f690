"""Typed values as text, and back with their types."""

import datetime
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from graphveil.graph import id_text
from graphveil.io.formats.parsed import positions_in

CONTAINERS = (list, tuple, set, frozenset, dict, np.ndarray)


class Codec:
    """``text`` is the cells as text, blank where missing. Among ids, 7.0 is written 7."""

    def __init__(self, cells: pd.Series, are_ids: bool = False) -> None:
        self.dtype = cells.dtype
        if isinstance(cells.dtype, pd.CategoricalDtype):
            categories = pd.Series(cells.cat.categories)
            cells = pd.Series(categories.array.take(cells.cat.codes.to_numpy(), allow_fill=True))
        codes, distinct = pd.factorize(cells.array if cells.dtype != object else cells.to_numpy())
        self._distinct = pd.Series(distinct, dtype=cells.dtype)
        self._texts = _as_text(self._distinct, are_ids)
        self.text = pd.Series(self._texts.array.take(codes, allow_fill=True, fill_value=""))

    def values(self, texts: Any) -> pd.Series:
        """A text that was read gives its value back exactly. Any other is parsed as the same type."""
        texts = pd.Series(texts, dtype="str").reset_index(drop=True)
        known = self._distinct
        places = positions_in(self._texts, texts)
        is_new = (places < 0) & (texts != "").to_numpy()
        if is_new.any():
            codes, new_texts = pd.factorize(texts[is_new])
            places[is_new] = len(known) + codes
            known = pd.concat([known, self._parsed(pd.Series(new_texts))])
        values = pd.Series(known.array.take(places, allow_fill=True))
        return restored(values.astype(object) if known.dtype == object else values, self.dtype)

    def _parsed(self, texts: pd.Series) -> pd.Series:
        dtype = self._distinct.dtype
        if dtype == object:  # noqa: E721
            model = next(iter(self._distinct), "")
            return pd.Series([_parsed_like(model, text) for text in texts], dtype=object)
        if dtype.kind == "m":
            return pd.to_timedelta(texts.astype(float), unit="s").astype(dtype)
        if dtype.kind == "M":
            has_zone = getattr(self._distinct.iloc[0], "tzinfo", None) is not None
            return pd.to_datetime(texts, format="ISO8601", utc=has_zone).astype(dtype)
        if dtype.kind == "b":
            return (texts.str.lower() == "true").astype(dtype)
        return texts.astype(dtype)


def restored(values: pd.Series, dtype: Any) -> pd.Series:
    """The values with this type, unless it cannot hold them."""
    if isinstance(dtype, pd.CategoricalDtype):
        further = pd.Index(values.dropna().unique()).difference(dtype.categories)
        categories = dtype.categories.append(further) if len(further) else dtype.categories
        return values.astype(pd.CategoricalDtype(categories, dtype.ordered))
    if values.dtype == dtype:
        return values
    try:
        converted = values.astype(dtype)
    except (ValueError, TypeError, OverflowError):
        return values
    return converted if (converted == values).all() else values


def _as_text(values: pd.Series, are_ids: bool) -> pd.Series:
    kind = values.dtype.kind
    if kind == "m":  # As a number, a duration can be compared and imitated.
        return values.dt.total_seconds().astype(float).astype("str")
    if kind in "iu":
        return values.astype(f"{'u' if kind == 'u' else ''}int64[pyarrow]").astype("str")
    if isinstance(values.dtype, pd.StringDtype) or (kind == "f" and not are_ids):
        return values.astype("str").fillna("")
    return pd.Series(list(map(id_text if are_ids else str, values.tolist())), dtype="str")


def _parsed_like(model: Any, text: str) -> Any:
    try:
        if isinstance(model, Decimal):
            return Decimal(text)
        if isinstance(model, datetime.date | datetime.time):
            return type(model).fromisoformat(text)
        if isinstance(model, Real) and not isinstance(model, bool):
            return int(text) if isinstance(model, Integral) and text.lstrip("-").isdecimal() else float(text)
    except (ValueError, ArithmeticError):
        pass
    return text
