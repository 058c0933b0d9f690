"""The options of ``conceal``, which are checked before anything slow is imported."""

from typing import Literal, Self

from pydantic import Field, model_validator

from graphveil.settings import Settings

DECOYS = 3
ERASING = ("redraw", "omit")  # The methods that take decoys, where the others take a budget.


class Concealment(Settings):
    method: Literal["redraw", "omit", "disperse", "dice", "fcom_dice"] | None = Field(
        None, description="redraw or omit; or with a budget, disperse, dice or fcom_dice"
    )
    decoys: int | None = Field(None, ge=0, description="other nodes that are erased for each member, from 0")
    budget: float | None = Field(
        None, ge=0, le=1, description="edge edits as a share of the group's own edges, from 0 to 1"
    )
    max_exposure: float | None = Field(
        None, gt=0, le=1, description="the highest acceptable exposure, above 0 and up to 1"
    )
    feature_rows: int | None = Field(None, ge=0, description="the most members whose attributes may change, from 0")
    seed: int | None = Field(None, ge=0, description="a whole number from 0; fresh by default")
    keep: list[str] = Field([], description="columns to release whatever they show")
    drop: list[str] = Field([], description="columns to leave out")
    new_ids: bool = Field(False, description="whether every node gets a random id, and loses its label")

    @property
    def takes_budget(self) -> bool:
        """Whether a method that takes a budget is to be tried."""
        return self.method not in ERASING and (self.budget is not None or self.max_exposure is not None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(each is not None for each in (self.decoys, self.budget, self.max_exposure)) > 1:
            raise ValueError("give only one of --decoys, --budget and --max-exposure")
        if self.method in ERASING and self.budget is not None:
            raise ValueError(f"the method {self.method} takes --decoys, not --budget")
        if self.method not in (None, *ERASING) and not self.takes_budget:
            raise ValueError(f"the method {self.method} needs --budget, such as 0.5, or --max-exposure, such as 0.4")
        if self.feature_rows is not None and not (self.takes_budget and self.method in (None, "disperse")):
            raise ValueError("--feature-rows is a setting of the method disperse, with --budget or --max-exposure")
        return self
