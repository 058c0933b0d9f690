"""What the chapters in this folder still import; the rules are in :mod:`graphveil.report.verdicts`."""

from collections.abc import Sequence

import pandas as pd

from graphveil.report.verdicts import CLOSE, Claim, Finding, Verdict, about, always, between, untested

__all__ = ["CLOSE", "Claim", "Finding", "Verdict", "about", "always", "between", "untested"]


def claims_table(claims: Sequence[Claim]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Claim": f"{c.statement} ({c.source})", "Stated": c.stated, "Ours": c.ours, "Verdict": c.finding.verdict}
        for c in claims
    )
