"""PyTorch losses that stand in for 1 - AP, for lists of scores and for batches of embeddings."""

import math
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Literal

from meanap.core.checks import check_number
from meanap.core.errors import InputError, check_choice, require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

from torch.utils.checkpoint import checkpoint

__all__ = ["SmoothAP", "SupAP"]

# Past this many (positive, item) pairs, work goes in pieces that the backward pass computes again.
CHUNK_PAIRS = 1 << 22

Reduction = Literal["mean", "sum", "none"]


class _APLoss(torch.nn.Module):  # type: ignore[misc]
    """1 - AP, with the count of the items above each positive left to a subclass."""

    def __init__(self, temperature: float = 0.01, *, reduction: Reduction = "mean") -> None:
        super().__init__()
        check_number("temperature", temperature, above=0)
        check_choice("reduction", reduction, ["mean", "sum", "none"])
        self.temperature, self.reduction = temperature, reduction

    def extra_repr(self) -> str:
        return f"temperature={self.temperature}, reduction={self.reduction!r}"

    def _above(self, lead: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """How far an item that leads a positive by so much is above it: if positive, and if not."""
        raise NotImplementedError

    def forward(
        self, inputs: torch.Tensor, labels: torch.Tensor, mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        """The loss of lists of scores, or of a batch of embeddings; the labels' shape says which.

        Scores are `(lists, items)`, or `(items,)` for one list, with labels of the same shape:
        above 0 is positive. Embeddings are `(batch, dimensions)` with one class each, `(batch,)`;
        each ranks the others by cosine similarity. `mask` has the shape of the labels and is false
        on padding. A list without positives is left out of the mean; its own loss is 0.
        """
        labels = torch.as_tensor(labels, device=inputs.device)
        real = torch.ones_like(labels) if mask is None else torch.as_tensor(mask)
        real = real.to(inputs.device, torch.bool)
        _check_shapes(inputs, labels, real)
        with _without_autocast(inputs.device.type):
            inputs = inputs.to(torch.promote_types(inputs.dtype, torch.float32))
            if labels.shape == inputs.shape:
                scores, positive, real = torch.atleast_2d(
                    inputs.masked_fill(~real, 0), labels > 0, real
                )
            else:
                unit = torch.nn.functional.normalize(inputs.masked_fill(~real[:, None], 0), dim=1)
                scores, positive = unit @ unit.T, labels[:, None] == labels
                real = (real[:, None] & real).fill_diagonal_(False)
            return self._loss(scores, positive & real, ~positive & real)

    def _loss(
        self, scores: torch.Tensor, positive: torch.Tensor, negative: torch.Tensor
    ) -> torch.Tensor:
        lists, items = positive.nonzero(as_tuple=True)
        step = max(CHUNK_PAIRS // max(scores.shape[1], 1), 1)
        if len(lists) <= step:
            precision = self._precision(scores, positive, negative, lists, items)
        else:
            precision = scores.new_empty(len(lists))
            for start in range(0, len(lists), step):
                part = slice(start, start + step)
                given = scores, positive, negative, lists[part], items[part]
                precision[part] = checkpoint(self._precision, *given, use_reentrant=False)
        n_positive = positive.sum(1)
        losses = scores.new_zeros(len(scores)).index_add(0, lists, 1 - precision)
        losses = losses / n_positive.clamp(min=1)
        if self.reduction == "mean":
            return losses.sum() / (n_positive > 0).sum().clamp(min=1)
        return losses.sum() if self.reduction == "sum" else losses

    def _precision(
        self,
        scores: torch.Tensor,
        positive: torch.Tensor,
        negative: torch.Tensor,
        lists: torch.Tensor,
        items: torch.Tensor,
    ) -> torch.Tensor:
        """The precision at each of these positives, from one row of its list's length."""
        rows, itself = scores.index_select(0, lists), items[:, None]
        if_positive, if_negative = self._above(rows - rows.gather(1, itself))
        others = positive.index_select(0, lists).scatter_(1, itself, False)
        hits = 1 + (if_positive * others).sum(1)
        misses = (if_negative * negative.index_select(0, lists)).sum(1)
        return hits / (hits + misses)


class SmoothAP(_APLoss):
    """Smooth-AP (Brown and others, 2020): 1 - AP with a sigmoid for each step of the ranking.

    An item counts as above a positive by `sigmoid(lead / temperature)`, so the loss tends to
    1 - AP as the temperature falls. The default suits scores between -1 and 1.

    >>> scores, labels = torch.tensor([0.9, 0.6, 0.3]), torch.tensor([1, 0, 1])
    >>> round(SmoothAP()(scores, labels).item(), 4)  # 1 - (1/1 + 2/3) / 2
    0.1667
    """

    def _above(self, lead: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        above = torch.sigmoid(lead / self.temperature)
        return above, above


class SupAP(_APLoss):
    """SupAP (Ramzi and others, 2021): an upper bound on 1 - AP whose gradient does not vanish.

    Positives are ranked exactly among themselves. A negative counts as `sigmoid(lead /
    temperature)`, and half more once it has drawn level. Where the sigmoid reaches 0.99, a line
    of the given `slope` takes over, so a negative far in the lead is still pushed down.
    """

    def __init__(
        self, temperature: float = 0.01, *, slope: float = 100.0, reduction: Reduction = "mean"
    ) -> None:
        super().__init__(temperature, reduction=reduction)
        check_number("slope", slope, at_least=0)
        self.slope = slope

    def _above(self, lead: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        bend = self.temperature * math.log(99)
        level = (lead >= 0).to(lead.dtype)
        curve = torch.sigmoid(lead.clamp(max=bend) / self.temperature)
        return level, curve + 0.5 * level + self.slope * torch.relu(lead - bend)


def _check_shapes(inputs: torch.Tensor, labels: torch.Tensor, mask: torch.Tensor) -> None:
    if inputs.ndim not in (1, 2) or labels.shape not in (inputs.shape, inputs.shape[:1]):
        raise InputError(
            f"Inputs of shape {tuple(inputs.shape)} do not go with labels of shape "
            f"{tuple(labels.shape)}. Give scores and labels as (lists, items), or embeddings as "
            "(batch, dimensions) with classes as (batch,)."
        )
    if mask.shape != labels.shape:
        raise InputError(
            f"The mask has shape {tuple(mask.shape)}. Give it that of the labels, "
            f"{tuple(labels.shape)}."
        )


def _without_autocast(device: str) -> AbstractContextManager:
    """Half precision cannot resolve a lead of one temperature, nor count past a few hundred."""
    available = torch.amp.is_autocast_available(device)
    return torch.autocast(device, enabled=False) if available else nullcontext()
