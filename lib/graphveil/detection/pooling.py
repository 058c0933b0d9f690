"""MinCutPool and DiffPool as clusterers: DMoN's network and training, under their own losses."""

from pydantic import Field

from graphveil.detection.dmon import DMoN


class MinCutPool(DMoN):
    """Minimises a relaxed normalised cut plus the orthogonality term (Bianchi, Grattarola and Alippi 2020).

    The settings and ``detect`` are those of :class:`DMoN`.
    """

    objective = "mincut"

    collapse: float = Field(0.0, ge=0, description="weight of DMoN's collapse term")


class DiffPool(DMoN):
    """Minimises DiffPool's two unsupervised terms, link prediction and entropy (Ying et al. 2018).

    The link term ‖A − SSᵀ‖ is divided by ‖A‖. Divided by n², as in PyG, it vanishes beside the entropy, which is
    least when all nodes share one cluster. The other settings and ``detect`` are those of :class:`DMoN`.
    """

    objective = "diffpool"

    entropy: float = Field(0.01, ge=0, description="weight of the assignments' mean entropy")
    collapse: float = Field(0.0, ge=0, description="weight of DMoN's collapse term")
    orthogonality: float = Field(0.0, ge=0, description="weight of the orthogonality term")

    @property
    def term_weights(self) -> list[float]:
        return [*super().term_weights, self.entropy]
