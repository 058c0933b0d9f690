"""The losses of ``model.py`` with hand-derived gradients, from a few small sums over the soft assignments S."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from graphveil.detection.engine.model import LOG_FLOOR, TINY
from graphveil.detection.engine.settings import GnnSettings


class Assignment(NamedTuple):
    """Soft clusters for a batch of fits. Of the K columns, those from k on are zero padding."""

    soft: Tensor  # (fits, n, K): S
    gram: Tensor  # (fits, K, K): SᵀS
    volume: Tensor  # (fits, K): dᵀS, with d the degrees


class LossGradient(NamedTuple):
    """The loss's gradient in factored form: ∂L/∂S = cut · linked + d ⊗ volume + S · gram."""

    linked: Tensor  # (fits, n, K), laid out like S: AS, for DMoN
    cut: Tensor  # (fits,)
    volume: Tensor  # (fits, K)
    gram: Tensor  # (fits, K, K)


class Objective:
    """modularity + collapse + orthogonality, as in PyG's ``DMoNPooling``:

    - modularity: −(tr SᵀAS − ‖dᵀS‖² / 2m) / 2m
    - collapse: √k / n · ‖1ᵀS‖ − 1
    - orthogonality: ‖SᵀS / ‖SᵀS‖ − I / √k‖

    The rows of S sum to 1, so the cluster sizes 1ᵀS are the row sums of SᵀS.
    """

    def __init__(self, model: GnnSettings, degrees: Tensor, columns: int) -> None:
        self.model, self.degrees = model, degrees
        self.total = degrees.sum(dim=1, dtype=torch.float64).clamp_(min=1).float()  # 2m
        self.balance = math.sqrt(model.k) / degrees.shape[1]
        self.ideal = torch.diag((torch.arange(columns, device=degrees.device) < model.k) / math.sqrt(model.k))
        self.scratch: Tensor | None = None
        self.cut = -2 / self.total
        self.expected = (2 / self.total**2)[:, None]

    def terms(self, assignment: Assignment, linked: Tensor) -> Tensor:
        """(fits, 3) unweighted modularity, collapse and orthogonality terms, given ``linked`` = AS."""
        soft, gram, volume = assignment
        modularity = (volume.square().sum(dim=1) / self.total - self._inside(soft, linked)) / self.total
        collapse = self.balance * gram.sum(dim=1).norm(dim=1) - 1
        orthogonality = _norm(gram / _norm(gram) - self.ideal).flatten()
        return torch.stack([modularity, collapse, orthogonality], dim=1)

    def gradient(self, assignment: Assignment, linked: Tensor) -> LossGradient:
        gram, model = assignment.gram, self.model
        sizes = gram.sum(dim=1, keepdim=True)
        mixing = sizes.mul_(model.collapse * self.balance / _norm(sizes))
        if model.orthogonality:
            length = _norm(gram)
            gap = torch.addcdiv(-self.ideal, gram, length)
            distance = _norm(gap).clamp_(min=TINY)
            # The gradient of the distance is the gap, less its part along SᵀS, which is distance² / 2.
            gap.addcmul_(gram, distance.square().div_(length), value=-0.5)
            mixing = torch.addcdiv(mixing, gap, distance.mul_(length), value=2 * model.orthogonality, out=gap)
        return LossGradient(linked, self.cut, assignment.volume * self.expected, mixing.expand_as(gram).contiguous())

    def _inside(self, soft: Tensor, linked: Tensor) -> Tensor:
        """tr SᵀAS."""
        return torch.mul(soft.float(), linked, out=self._scratch(soft)).sum(dim=(1, 2))

    def _scratch(self, soft: Tensor) -> Tensor:
        """Float32 memory laid out like S, the same at every step, since on a large graph new memory is slow."""
        if self.scratch is None:
            self.scratch = torch.empty_like(soft, dtype=torch.float32)
        return self.scratch


class MinCutObjective(Objective):
    """The modularity term gives way to −tr SᵀAS / tr SᵀDS, as in PyG's ``dense_mincut_pool``."""

    def terms(self, assignment: Assignment, linked: Tensor) -> Tensor:
        terms = super().terms(assignment, linked)
        terms[:, 0] = -self._inside(assignment.soft, linked) / self._volume(assignment.soft)
        return terms

    def gradient(self, assignment: Assignment, linked: Tensor) -> LossGradient:
        soft, shared = assignment.soft, super().gradient(assignment, linked)
        volume = self._volume(soft)
        share = self._inside(soft, linked) / volume
        linked.addcmul_(soft, (self.degrees * share[:, None])[..., None], value=-1)
        return LossGradient(linked, -2 / volume, shared.volume.zero_(), shared.gram)

    def _volume(self, soft: Tensor) -> Tensor:
        squares = torch.square(soft.float(), out=self._scratch(soft))
        return (squares.sum(dim=2) * self.degrees).sum(dim=1).clamp_(min=TINY)


class DiffPoolObjective(Objective):
    """The modularity term gives way to ‖A − SSᵀ‖ / ‖A‖, and the mean entropy of the rows of S is a fourth term.

    They are the losses of PyG's ``dense_diff_pool``. No n × n matrix is needed, since
    ‖A − SSᵀ‖² = 2m − 2 tr SᵀAS + ‖SᵀS‖².
    """

    def terms(self, assignment: Assignment, linked: Tensor) -> Tensor:
        terms, soft = super().terms(assignment, linked), assignment.soft.float()
        terms[:, 0] = self._link(assignment, linked)
        entropy = -(soft * (soft + LOG_FLOOR).log()).sum(dim=2).mean(dim=1, keepdim=True)
        return torch.cat([terms, entropy], dim=1)

    def gradient(self, assignment: Assignment, linked: Tensor) -> LossGradient:
        soft, shared = assignment.soft, super().gradient(assignment, linked)
        scale = (2 / (self._link(assignment, linked) * self.total))[:, None, None]
        # The entropy's gradient is −(log S + 1) / n, and softmax cancels the constant.
        logarithms = torch.add(soft.float(), LOG_FLOOR, out=self._scratch(soft)).log_()
        linked.addcmul_(logarithms, self.model.term_weights[3] / (soft.shape[1] * scale))
        return LossGradient(
            linked, -scale.flatten(), shared.volume.zero_(), shared.gram.addcmul_(assignment.gram, scale)
        )

    def _link(self, assignment: Assignment, linked: Tensor) -> Tensor:
        squared = self.total - 2 * self._inside(assignment.soft, linked) + assignment.gram.square().sum(dim=(1, 2))
        return (squared / self.total).clamp_(min=TINY).sqrt_()


OBJECTIVES = {"dmon": Objective, "mincut": MinCutObjective, "diffpool": DiffPoolObjective}


def _norm(matrices: Tensor) -> Tensor:
    return torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True)
