"""Claims as a table for the reader."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from graphveil.report.chapters.claims import Claim, Verdict
from graphveil.report.words import interval, listed


def ours(claim: Claim) -> str:
    value = claim.finding.ours
    return value if isinstance(value, str) else interval(value, claim.style)


def claims_table(claims: Sequence[Claim]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Claim": f"{c.statement} ({c.source})", "Stated": c.stated, "Ours": ours(c), "Verdict": c.finding.verdict}
        for c in claims
    )


def tally(claims: Sequence[Claim]) -> str:
    """Such as "3 hold, 1 holds in part and 2 do not hold"."""
    counts = Counter(claim.finding.verdict for claim in claims)
    plural = {verdict: verdict.replace("holds", "hold").replace("does", "do") for verdict in Verdict}
    return listed([f"{counts[v]} {v if counts[v] == 1 else plural[v]}" for v in Verdict if counts[v]])
