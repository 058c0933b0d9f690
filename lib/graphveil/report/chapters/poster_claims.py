"""The poster's claims, tested on the table of the study ``stealth``."""

import pandas as pd

from graphveil.report.chapters.claims import Claim, about, always, between
from graphveil.report.chapters.poster import STRAIGHT_WITHIN, experiment, greedy, last, over_seeds
from graphveil.stealth import POSTER_RATE

SOURCE = "Poster"
FEW_MISSES = 10  # Per cent of the attempts.


def claims(table: pd.DataFrame) -> list[Claim]:
    """A bound, or an "up to", is tested on the network and architecture that come out highest."""
    density = experiment(table, "density").query("variant == '0.05'")
    tried = greedy(table).query(f"rate <= {POSTER_RATE}")
    by_class = tried.query("variant == 'classification'")
    attacked = experiment(table, "metattack").query(f"rate == {POSTER_RATE}")
    bounds = experiment(table, "lipschitz").assign(room=lambda rows: rows["poster"] - rows["measured"])
    hidden = _mostly_covert(table)
    return [
        Claim(
            SOURCE,
            "Classification density at d = 0.05 changes accuracy little, up to a rate of 30% (points, frozen)",
            "at most 1.2",
            between(0, 1.2, _highest(_largest(density, "frozen_change"), "frozen_change")),
            ".1f",
        ),
        Claim(
            SOURCE,
            "General greedy does not change accuracy (points, frozen)",
            "0",
            between(0, 0, _highest(_largest(tried, "frozen_change"), "frozen_change")),
            ".1f",
        ),
        Claim(
            SOURCE,
            "Classification greedy's attempts are nearly linear in the rate (largest gap from a line)",
            f"near linear; read as within {STRAIGHT_WITHIN:.0%}",
            between(0, STRAIGHT_WITHIN, _highest(_largest(by_class, "bend"), "bend")),
            ".1%",
        ),
        Claim(
            SOURCE,
            "Classification greedy seldom misses (per cent of attempts)",
            f"few; read as at most {FEW_MISSES}",
            between(0, FEW_MISSES, _highest(last(by_class), "miss_rate")),
            ".1f",
        ),
        *(
            Claim(
                SOURCE,
                f"Metattack at a rate of 30% costs much accuracy (points, {kind})",
                "up to 30",
                about(30, _highest(attacked.assign(loss=-attacked[f"{kind}_change"]), "loss")),
                ".1f",
            )
            for kind in ("frozen", "retrained")
        ),
        Claim(
            SOURCE,
            "A primed attack can go unseen for most of its edits (share before frozen accuracy moves)",
            "over 50%",
            between(0.5, 1, _pooled(_unseen(hidden), "unseen")),
            ".0%",
        ),
        *(
            Claim(
                SOURCE,
                f"That primed attack costs about as much accuracy as plain Metattack (ratio, {kind})",
                "similar; read as 1",
                about(1, _pooled(_against_plain(table, hidden, f"{kind}_change"), "ratio")),
            )
            for kind in ("frozen", "retrained")
        ),
        Claim(
            SOURCE,
            "The Lipschitz bound is above the change in a GCN's embeddings",
            "always",
            always(over_seeds(bounds, "room", ["network", "rate"])),
        ),
    ]


def _largest(rows: pd.DataFrame, value: str) -> pd.DataFrame:
    """Each curve's largest size over the rates."""
    return rows[value].abs().groupby([rows[key] for key in ("network", "variant", "seed")]).max().reset_index()


def _highest(rows: pd.DataFrame, value: str) -> pd.Series:
    draws = over_seeds(rows, value, ["network", "variant"])
    return draws.iloc[draws[0].argmax()] if len(draws) else pd.Series(dtype=float)


def _pooled(rows: pd.DataFrame, value: str) -> pd.Series:
    """The mean over the networks."""
    return _highest(rows.groupby("seed")[[value]].mean().assign(network="all", variant="all"), value)


def _mostly_covert(table: pd.DataFrame) -> pd.DataFrame:
    """The primed attack with the smallest covert share above a half."""
    rows = experiment(table, "primed")
    shares = rows["variant"].astype(float)
    return rows[shares == shares[shares > 0.5].min()]


def _unseen(rows: pd.DataFrame) -> pd.DataFrame:
    runs = [rows["network"], rows["seed"]]
    still = (rows["frozen_change"] == 0).groupby(runs).cummin().groupby(runs)
    return ((still.sum() - 1) / (still.size() - 1)).reset_index(name="unseen")


def _against_plain(table: pd.DataFrame, primed: pd.DataFrame, change: str) -> pd.DataFrame:
    """One plus the paired difference, in units of plain Metattack's mean change."""
    plain = experiment(table, "primed").query("variant == '0'")
    ours, theirs = (last(rows).set_index(["network", "seed"])[change] for rows in (primed, plain))
    unit = theirs.groupby("network").transform("mean")
    return (1 + (ours - theirs) / unit.where(unit < 0)).reset_index(name="ratio")
