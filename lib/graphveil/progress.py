"""Progress with the time left, on the terminal and never on a notebook's page."""

import sys

from tqdm import tqdm


def progress_bar(total: int, unit: str, done: int = 0, show: bool = True) -> tqdm:
    terminal = sys.__stderr__
    return tqdm(
        total=total,
        initial=done,
        unit=unit,
        file=terminal,
        disable=not show or terminal is None,
        mininterval=0.5 if terminal and terminal.isatty() else 10,
        smoothing=0,
    )
