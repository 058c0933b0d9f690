"""What made this build and each recorded run."""

import os
from datetime import UTC, datetime, timedelta

import pandas as pd

from graphveil.datasets.networks import downloaded
from graphveil.paths import recorded_folder
from graphveil.report import views
from graphveil.report.chapter import recorded_run
from graphveil.report.words import listed, name
from graphveil.runs.recorded import LIBRARIES, hardware, library_versions, read_recorded
from graphveil.version import RELEASE, code_version

_BOOK_LIBRARIES = ("torch-geometric", "scikit-learn", "shap", "altair", "jupyter-book", "papermill")
# Read in the authors' result files: (μ, σc, smallest community, target, budget or None for all), trials, ECS, M1, M2.
_AUTHORS = [
    ((0.01, 0.01, 10, 0, None), 1051, 0.656, 0.0122, 0.105),
    ((0.01, 0.01, 60, 0, None), 1051, 0.732, 0.0129, 0.543),
    ((0.3, 0.01, 30, 0, 0.01), 20, 0.162, 0.0918, 0.745),
    ((0.3, 0.5, 30, 17, 0.2), 20, 0.802, 0.0068, 0.175),
    ((0.3, 5, 30, 17, 0.5), 20, 0.852, 0.0057, 0.145),
]


def show_build() -> None:
    facts = {
        "Date": datetime.now(UTC).date().isoformat(),
        "Profile": os.environ.get("PROFILE") or "quick",
        "graphveil": f"{RELEASE}, code version {code_version()}",
        "Hardware": hardware(),
        "Downloaded networks": listed([name(network) for network in downloaded()]) or "none",
        "Libraries": _versions(library_versions(LIBRARIES + _BOOK_LIBRARIES)),
    }
    views.show("build", {"This build": pd.DataFrame(facts.items(), columns=["What", "Value"])})


def show_recorded_runs() -> None:
    tabs = {}
    for file in sorted(recorded_folder().glob("*.parquet")):
        stamp = read_recorded(file).stamp
        stored = stamp["trials"] - stamp["computed"]
        settings = {key: value for key, value in stamp["parameters"].items() if value not in (None, [], {})}
        facts = {
            "Command": stamp["command"],
            "Work": f"{stamp['trials']:,} {stamp.get('unit', 'trials')}, of which {stored:,} were stored already",
            "Duration": f"{timedelta(seconds=round(stamp['seconds']))}, on {stamp['date']}",
            "Hardware": stamp["hardware"],
            "graphveil": f"{stamp['release']}, code version {stamp['code']}",
            "Libraries": _versions(stamp["libraries"]),
            "Parameters": "; ".join(f"{key}: {value}" for key, value in settings.items()),
        }
        tabs[file.stem] = pd.DataFrame(facts.items(), columns=["What", "Value"])
    views.show("recorded", tabs)


def show_calibration() -> None:
    dice, rows = recorded_run("dice_study").summary.query("p == 0.5 and budget > 0"), []
    for (mu, sigma_c, smallest, target, budget), trials, *theirs in _AUTHORS:
        cells = dice[
            (dice[["mu", "sigma_c", "min_community", "target"]] == [mu, sigma_c, smallest, target]).all(axis=1)
        ]
        cells = cells if budget is None else cells[cells["budget"] == budget]
        row = {
            "Case": f"μ {mu}, σc {sigma_c}, communities from {smallest}, target {target}, budget {budget or 'any'}",
            "Trials": f"{trials:,} / {cells['trials'].sum():,}",
        }
        for score, value, style in zip(("ecs", "m1", "m2"), theirs, (".3f", ".4f", ".3f"), strict=True):
            error = ((cells[f"{score}_sd"] ** 2).mean() * (1 / trials + 1 / cells["trials"].sum())) ** 0.5
            row[score.upper()] = f"{value:{style}} / {cells[score].mean():{style}} ± {error:{style}}"
        rows.append(row)
    views.show(
        "calibration", {"Recorded run": pd.DataFrame(rows)}, "The authors' means / ours ± the gap's standard error"
    )


def _versions(versions: dict[str, str]) -> str:
    return ", ".join(f"{library} {version}" for library, version in versions.items())
