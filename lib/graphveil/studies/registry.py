"""The studies that a parameter file can name with ``study:``."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

# Each study's plan and run, imported only when it is asked for.
STUDIES = {
    "sweep": ("graphveil.studies.plan:Plan", "graphveil.studies.sweep:Run"),
    "network_statistics": (
        "graphveil.studies.network_statistics:NetworksPlan",
        "graphveil.studies.network_statistics:NetworksRun",
    ),
    "exposure": ("graphveil.studies.exposure:ExposurePlan", "graphveil.studies.exposure:ExposureRun"),
    "structure": ("graphveil.studies.structure:StructurePlan", "graphveil.studies.structure:StructureRun"),
    "stealth": ("graphveil.studies.poster.plan:StealthPlan", "graphveil.studies.poster.study:StealthRun"),
}


def start_run(parameters: dict[str, Any], store: Path) -> Any:
    study = parameters.get("study", "sweep")
    if not isinstance(study, str) or study not in STUDIES:
        raise ValueError(f"study cannot be {study!r}: choose from {', '.join(STUDIES)}")
    plan = resolve_name(STUDIES[study][0])(**parameters)
    return resolve_name(STUDIES[study][1])(plan, store)
