"""``python -m benchmarks [SUITE ...]`` prints Markdown tables."""

import argparse
from importlib import import_module
from typing import Any

from graphveil.runs.recorded import hardware

MODULES = {
    "lfr": "trials",
    "real": "trials",
    "audit": "gpu",
    "dask": "gpu",
    "poster": "gpu",
    "scale": "scale",
    "flip": "stealth",
    "attack_memory": "stealth",
    "edge_trial": "stealth",
    "prognn": "prognn",
    "hiding": "hiding",
    "functions": "functions",
    "interfaces": "interfaces",
    "conceal": "conceal",
    "vicinity": "vicinity",
}


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", choices=[[], *MODULES])
    suites = parser.parse_args().suites or MODULES
    print(hardware())
    for name in suites:
        suite = getattr(import_module(f"benchmarks.{MODULES[name]}"), name)
        print(f"\n{name}: {suite.__doc__}\n")
        for index, row in enumerate(suite()):
            if not index:
                print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
            print("|", " | ".join(map(_cell, row.values())), "|", flush=True)


if __name__ == "__main__":
    main()
