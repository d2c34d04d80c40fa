"""Draws the record of a training run."""

from whyword.render.training.figure import loss_curves
from whyword.render.training.terminal import as_text

__all__ = ["as_text", "loss_curves"]
