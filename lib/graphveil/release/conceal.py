"""``graphveil conceal``: choose the budget, and write the release with its private account."""

import json
import secrets
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphveil.files import new_folder, write_private
from graphveil.io.reading import Network
from graphveil.release import findings, report
from graphveil.release.draft import Draft, Drafter
from graphveil.release.log import edit_log
from graphveil.release.settings import Concealment

STEPS, STRIDE = 20, 5  # The search tries multiples of 1/20, first every fifth.
CLOSE = 0.05


def conceal(
    network: Network,
    members: NDArray[np.int64],
    settings: Concealment,
    out: Path,
    naming: str | None = None,
    say: Callable[[str], None] | None = None,
) -> dict[str, Any]:
    """Write ``out/release`` and ``out/private``, or nothing, and return the findings. ``say`` is told of progress."""
    if len({path.name.lower() for path in network.parts}) < len(network.parts):
        raise ValueError("two input files have the same name, so one release cannot hold both; rename one")
    seed = secrets.randbits(128) if settings.seed is None else settings.seed
    tell, tried = say or (lambda _: None), {}
    with new_folder(out) as folder:
        (release := folder / "release").mkdir()
        (private := folder / "private").mkdir(mode=0o700)
        tell("checking the columns")
        drafter = Drafter(
            network, members, settings.method, seed, naming, settings.keep, settings.drop, settings.feature_rows
        )

        def attempt(budget: float) -> Draft:
            tell(f"budget {budget:g}: editing, writing and auditing")
            draft = drafter.draft(budget, release, progress=say is not None and budget not in tried)
            tried[budget] = draft.audit.after
            return draft

        if settings.max_exposure is None:
            draft = attempt(settings.budget or 0.0)
        else:
            draft = attempt(smallest_budget(lambda budget: attempt(budget).audit.after, settings.max_exposure))
        tell("writing the report")
        used = settings.model_dump() | {"budget": draft.budget, "seed": str(seed)}
        found = findings.of_release(network, members, draft, used, tried)
        log = edit_log(network, draft, used | {key: found[key] for key in ("members", "left_out", "edited")}, release)
        write_private(private / "edits.json", json.dumps(log, indent=1))
        report.save(private, found, report.drawings(network, members, draft.before, draft.after))
    return found


def smallest_budget(exposure: Callable[[float], float], most: float) -> float:
    """Exposure need not fall with the budget, so this scans upward and does not bisect.

    It tries 0, 0.25, … 1, and the steps of 0.05 next to any of those that passes or comes close.
    """
    at = cache(lambda step: exposure(step / STEPS))
    coarse = range(0, STEPS + 1, STRIDE)
    for step in coarse:
        if at(step) <= most + CLOSE or (step and at(step - STRIDE) <= most + CLOSE):
            for fine in range(max(step - STRIDE + 1, 0), step + 1):
                if at(fine) <= most:
                    return fine / STEPS
    best = min(coarse, key=at)
    raise ValueError(
        f"no budget brings the exposure down to {most:g}, so nothing was written; {at.cache_info().currsize} budgets "
        f"from 0 to 1 were tried, and {best / STEPS:g} gives {at(best):.2f}"
    )
