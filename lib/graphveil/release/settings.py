"""The options of ``graphveil conceal``, which are checked before anything slow is imported."""

from typing import Literal, Self

from pydantic import Field, model_validator

from graphveil.settings import Settings


class Concealment(Settings):
    budget: float | None = Field(
        None, ge=0, le=1, description="edge edits as a share of the group's own edges, from 0 to 1"
    )
    max_exposure: float | None = Field(
        None, gt=0, le=1, description="the highest acceptable exposure, above 0 and up to 1"
    )
    method: Literal["disperse", "dice", "fcom_dice"] = Field("disperse", description="disperse, dice or fcom_dice")
    feature_rows: int | None = Field(None, ge=0, description="the most members whose attributes may change, from 0")
    seed: int | None = Field(None, ge=0, description="a whole number from 0; fresh by default")
    keep: list[str] = Field([], description="columns to release whatever they show")
    drop: list[str] = Field([], description="columns to leave out")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.budget is None) == (self.max_exposure is None):
            raise ValueError("give either --budget, such as 0.5, or --max-exposure, such as 0.4")
        if self.feature_rows is not None and self.method != "disperse":
            raise ValueError("--feature-rows is a setting of the method disperse")
        return self
