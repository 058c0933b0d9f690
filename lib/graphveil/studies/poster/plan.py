"""The parameters of the poster's study."""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from graphveil.datasets.networks import CITATIONS
from graphveil.settings import Settings
from graphveil.stealth import POSTER_RATE
from graphveil.stealth.architectures import ARCHITECTURES
from graphveil.stealth.victim import EPOCHS
from graphveil.studies.plan import Seed, Share

NETWORKS = (*CITATIONS, "lfr")
Rate = Annotated[float, Field(gt=0, le=1)]


class StealthPlan(Settings):
    """A rate is a number of edits as a share of the graph's edges. One value may stand for a list of one."""

    study: Literal["stealth"] = Field("stealth", description="the kind of study that the parameters are for")
    networks: list[str] = Field(["cora"], min_length=1, description=f"graphs, from {', '.join(NETWORKS)}")
    architectures: list[str] = Field(
        list(ARCHITECTURES), min_length=1, description=f"victims of Metattack, from {', '.join(ARCHITECTURES)}"
    )
    rates: list[Rate] = Field([0.1, 0.2, 0.3], min_length=1, description="rates of Metattack, above 0 and up to 1")
    neutral_rates: list[Annotated[float, Field(gt=0, le=10)]] = Field(
        [0.1, 0.2, 0.3], min_length=1, description="rates of the accuracy-neutral methods, above 0 and up to 10"
    )
    densities: list[Share] = Field(
        [0.05, 0.1, 0.2], min_length=1, description="thresholds of classification density, from 0 to 1"
    )
    degree_gap: int = Field(1, ge=0, description="the degree heuristic's threshold, from 0")
    primed_rate: Rate = Field(0.15, description="the primed attack's whole budget, up to the highest of rates")
    covert_shares: list[Rate] = Field(
        [0.5, 0.7, 0.9], min_length=1, description="shares of that budget spent on neutral edges, above 0 and up to 1"
    )
    checkpoints: int = Field(5, ge=1, le=100, description="times to retrain during a primed attack, from 1 to 100")
    probes: int = Field(500, ge=1, description="neutral edges from which an architecture's miss rate comes, from 1")
    epochs: int = Field(EPOCHS, ge=1, le=10_000, description="training steps of a victim, from 1 to 10,000")
    repeats: int = Field(3, ge=1, le=1000, description="seeds for each network, from 1 to 1,000")
    seed: Seed = Field(0, description="the first of those seeds, from 0")

    @field_validator("networks", "architectures", "rates", "neutral_rates", "densities", "covert_shares")
    @classmethod
    def _distinct(cls, values: list, info: ValidationInfo) -> list:
        known = {"networks": NETWORKS, "architectures": ARCHITECTURES}.get(info.field_name or "")
        if known is None:
            return sorted(set(values))
        if not set(values := [name.lower() for name in values]) <= set(known):
            raise ValueError(f"choose from {', '.join(known)}")
        return list(dict.fromkeys(values))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.primed_rate > self.rates[-1]:
            raise ValueError(
                f"primed_rate cannot be {self.primed_rate}: its neutral edges come from the attack at the highest of "
                f"rates, so it can be {self.rates[-1]} at most"
            )
        if self.neutral_rates[0] > POSTER_RATE:
            raise ValueError(f"neutral_rates cannot be {self.neutral_rates}: one must be {POSTER_RATE} or less")
        return self
