"""DMoN's loss and its gradient, from a few small sums over the soft assignments S."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from graphveil.detection.dmon import DMoN

_TINY = 1e-12


class Assignment(NamedTuple):
    """Soft clusters for a batch of fits. Of the K columns, those from k on are zero padding."""

    soft: Tensor  # (fits, n, K): S
    gram: Tensor  # (fits, K, K): SᵀS
    volume: Tensor  # (fits, K): dᵀS, with d the degrees


class Pull(NamedTuple):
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

    def __init__(self, model: DMoN, degrees: Tensor, columns: int) -> None:
        self.model = model
        self.total = degrees.sum(dim=1, dtype=torch.float64).clamp_(min=1).float()  # 2m
        self.balance = math.sqrt(model.k) / degrees.shape[1]
        self.ideal = torch.diag((torch.arange(columns, device=degrees.device) < model.k) / math.sqrt(model.k))
        self.cut = -2 / self.total
        self.expected = (2 / self.total**2)[:, None]

    def terms(self, assignment: Assignment, linked: Tensor) -> Tensor:
        """(fits, 3) unweighted modularity, collapse and orthogonality terms, given ``linked`` = AS."""
        soft, gram, volume = assignment
        inside = (soft.float() * linked).sum(dim=(1, 2))
        modularity = (volume.square().sum(dim=1) / self.total - inside) / self.total
        collapse = self.balance * gram.sum(dim=1).norm(dim=1) - 1
        orthogonality = _norm(gram / _norm(gram) - self.ideal).flatten()
        return torch.stack([modularity, collapse, orthogonality], dim=1)

    def pull(self, assignment: Assignment, linked: Tensor) -> Pull:
        gram, model = assignment.gram, self.model
        sizes = gram.sum(dim=1, keepdim=True)
        mixing = sizes.mul_(model.collapse * self.balance / _norm(sizes))
        if model.orthogonality:
            length = _norm(gram)
            gap = torch.addcdiv(-self.ideal, gram, length)
            distance = _norm(gap).clamp_(min=_TINY)
            # The gradient of the distance is the gap, less its part along SᵀS, which is distance² / 2.
            gap.addcmul_(gram, distance.square().div_(length), value=-0.5)
            mixing = torch.addcdiv(mixing, gap, distance.mul_(length), value=2 * model.orthogonality, out=gap)
        return Pull(linked, self.cut, assignment.volume * self.expected, mixing.expand_as(gram).contiguous())


def _norm(matrices: Tensor) -> Tensor:
    return torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True)
