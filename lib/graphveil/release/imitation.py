"""New cells that cannot be told from the others in their column."""

import math
import re
from collections.abc import Callable
from functools import cached_property
from random import Random

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from graphveil.io.columns import Column

_UNIQUE_FROM = 0.1  # The share of cells whose value occurs once, from which a copied value would stand out.
_LONG_FROM = 8  # Digits.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?")
_FRACTION = re.compile(r"\.\d*[1-9]")


class Imitation:
    """Where a column repeats its values, a new cell repeats one too. Where it does not, a new cell is new."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.once = (column.counts == 1) & ~column.blank
        self.unique_share = self.once.sum() / max(column.counts[~column.blank].sum(), 1)

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        """The column's numbers, or its ISO dates in seconds."""
        if self.column.numbers is not None:
            return self.column.numbers
        dates = [_ISO_DATE.match(value) for value in self.column.values]
        if not all(date or blank for date, blank in zip(dates, self.column.blank, strict=True)):
            return None
        times = pd.to_datetime([date and date[0] for date in dates], format="ISO8601", errors="coerce")
        seconds = (times - pd.Timestamp(0)).total_seconds().to_numpy()
        return seconds if (np.isnan(seconds) == self.column.blank).all() else None

    @property
    def possible(self) -> bool:
        """Text that mostly occurs once can be neither copied nor invented."""
        return self.unique_share <= 0.5 or self.numbers is not None

    @property
    def invents(self) -> bool:
        """Whether new cells get new values."""
        return self.unique_share >= _UNIQUE_FROM and self.numbers is not None

    @property
    def breaks_pattern(self) -> bool:
        """Whether long whole numbers have fields, such as a date or a counter, that new ones would not keep to."""
        codes = self._ladder[0] if self.invents else np.arange(0)
        cells = self.column.values[codes := codes[:: len(codes) // 2000 + 1]]
        if len(cells) < 10 or not all(map(str.isdecimal, cells)) or (digits := max(map(len, cells))) < _LONG_FROM:
            return False
        new = self.like(codes, np.random.default_rng(0).random(len(codes)))
        numbers = np.array([list(map(int, each)) for each in (cells, new)], object)
        sizes = [10**i for i in range(1, digits)] + [2**i for i in range(1, 3 * digits)]
        return any(stats.ks_2samp(*(numbers % size).astype(float), method="asymp").pvalue < 1e-4 for size in sizes)

    def nearest(self, numbers: NDArray) -> NDArray[np.int64]:
        """The codes of the values that are closest to some numbers."""
        codes, scale = self._ladder
        return codes[np.rint(np.interp(numbers, scale, np.arange(len(scale)))).astype(int)]

    def like(self, codes: NDArray[np.int64], draws: NDArray[np.float64]) -> NDArray:
        """A cell like each of these values. ``draws`` are uniform, and place it between the value's neighbours."""
        cells, new = self.column.values[codes], np.flatnonzero(self.once[codes])
        if not len(new) or not self.invents:
            return cells
        assert self.numbers is not None
        scale = self._ladder[1]
        place = scale.searchsorted(self.numbers[codes[new]]) + 2 * draws[new] - 1
        last = len(scale) - 1
        numbers = np.interp(last - abs(last - abs(place)), np.arange(len(scale)), scale)  # Reflected at both ends.
        if (scale % 1 == 0).all() and abs(scale).max() < 2**62:
            step = max(np.gcd.reduce(np.diff(scale.astype(np.int64))), 1)
            numbers = scale[0] + np.rint((numbers - scale[0]) / step) * step
        spelled = map(self._spell, numbers.tolist(), cells[new], map(Random, draws[new].tolist()))
        cells[new] = list(spelled) if self.column.is_text else numbers
        return cells

    @cached_property
    def _ladder(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The codes of the values that are not blank, and their numbers, ascending."""
        assert self.numbers is not None
        codes = self.numbers.argsort(kind="stable")[: (~self.column.blank).sum()]
        return codes, self.numbers[codes]

    def _spell(self, number: float, model: str, random: Random) -> str:
        if self.column.numbers is None:
            length = _ISO_DATE.match(model).end()  # type: ignore[union-attr]
            rest = model[length:]
            if self._has_fractions and (old := _FRACTION.match(rest)):  # A copy would match the model's.
                digits = [*random.choices("0123456789", k=old.end() - 2), random.choice("123456789")]
                rest = f".{''.join(digits)}{rest[old.end() :]}"
            return str(np.datetime64(int(number), "s")).replace("T", model[10:11])[:length] + rest
        if step := self._long_step:
            whole = int(number) + random.randint(-(gap := int(math.ulp(number))), gap) + step // 2
            return str(whole - (whole - int(model)) % step)
        group, point = self.column.marks
        text = self._style(number) if self._style else f"{number:.{_decimals(self._plain(model))}f}"
        if group:
            text = re.sub(r"\d+", lambda whole: f"{int(whole[0]):,}", text, count=1)
        return text.translate({ord(","): group, ord("."): point})

    @cached_property
    def _has_fractions(self) -> bool:
        """Whether its times have fractions of a second that are more than a few round ones."""
        return len(set(_FRACTION.findall(" ".join(self.column.values)))) > 10

    @cached_property
    def _long_step(self) -> int:
        """The step between whole numbers whose last digits a float would lose, or 0 for any other column."""
        codes, scale = self._ladder
        if abs(scale).max() < 2**53 or not all(cell.lstrip("-").isdecimal() for cell in self.column.values[codes]):
            return 0
        first, *others = map(int, self.column.values[codes])
        return math.gcd(*(each - first for each in others))

    def _plain(self, cell: str) -> str:
        return cell.replace(self.column.marks[0], "").replace(self.column.marks[1], ".")

    @cached_property
    def _style(self) -> Callable[[float], str] | None:
        """The strictest way to print a number that gives the column's own cells, or None if they are mixed."""
        codes = self._ladder[0]
        cells = [self._plain(cell) for cell in self.column.values[codes[:: len(codes) // 500 + 1]]]
        decimals = max(map(_decimals, cells))
        digits = max(len(re.sub(r"[eE].*|\D", "", cell).lstrip("0")) for cell in cells) or 1
        short: list[Callable[[float], str]] = [
            lambda x: str(np.float32(x)),
            lambda x: str(float(np.float32(x))),
            lambda x: f"{x:.{digits}g}",
            lambda x: str(round(x, decimals)),
            str,
        ]
        styles = [lambda x: f"{x:.{decimals}f}", lambda x: f"{x:.{decimals}e}", lambda x: f"{x:.{decimals}E}", *short]
        styles += [lambda x, style=style: style(x).removesuffix(".0") for style in short]
        fitting = [style for style in styles if all(style(float(cell)) == cell for cell in cells)]
        # The strictest changes other numbers the most.
        probes = [float(cell) * (1 + np.pi / 1e3) for cell in cells]
        return max(fitting, key=lambda style: sum(abs(float(style(x)) - x) for x in probes), default=None)


def _decimals(cell: str) -> int:
    return len(re.sub(r"[eE].*", "", cell).partition(".")[2])
