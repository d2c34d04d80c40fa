"""Methods that read attention maps, from the position or positions that the model pools."""

from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from numpy.random import Generator
from scipy.sparse import block_diag, csr_array
from scipy.sparse.csgraph import maximum_flow
from torch import Tensor

from whyword.errors import InputError, UnsupportedError
from whyword.methods.base import ATTENTION, GRADIENTS, Method, Passes, Scores
from whyword.model.head import Output
from whyword.model.requests import Pass, Requests
from whyword.probe.function import Probe
from whyword.rules.attention_maps import AttentionMaps
from whyword.rules.chefer import RelevanceMaps, has_float64
from whyword.specs import Between

_MOST_FLOW_TOKENS = 128
_FLOW_UNITS = 2**29  # SciPy's capacities are 32-bit integers


class _AttentionMethod(Method):
    requirements = ATTENTION
    cost = Passes(1)
    one_pass = predicts = True
    has_target = False
    procedure: ClassVar[Pass] = AttentionMaps("weights")

    def compatibility_check(self) -> Method:
        return self

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        return Scores((yield from probe.by_window(self._in_one_row)))

    def _in_one_row(self, probe: Probe) -> Requests[Tensor]:
        objective = probe.objective(getattr(self, "output", "logit"))
        _, maps, pooled = yield from probe.run(self.procedure, objective)
        if not pooled.any():
            raise InputError(
                "The output does not change with the last layer's attention here, so no pooled position can "
                "be found. Use shapley or occlusion."
            )
        by_layer = maps[..., : len(pooled)].transpose(0, 1)
        return self._scores(probe, by_layer.cpu().double(), pooled.cpu().double())

    def _scores(self, probe: Probe, maps: Tensor, pooled: Tensor) -> Tensor:
        """Returns the scores from the maps (layers, queries, keys) and each token's share in the pooling."""
        raise NotImplementedError


class _WithGradient(_AttentionMethod):
    requirements = ATTENTION | GRADIENTS
    cost = Passes(1, 1)
    has_target = True


class Attention(_AttentionMethod):
    """The attention that the pooled position pays to each token, averaged over the heads."""

    layer: Annotated[int, Between(-1000, 1000)] | Literal["mean"] = -1

    def _scores(self, probe: Probe, maps: Tensor, pooled: Tensor) -> Tensor:
        return pooled @ (maps.mean(dim=0) if self.layer == "mean" else maps[_checked(self.layer, maps)])


class AttentionNorm(Attention):
    """The length of the vector that each token sends to the pooled position (Kobayashi et al. 2020)."""

    procedure = AttentionMaps("norms")


class AttentionXGradient(_WithGradient, Attention):
    """Each attention weight times the output's gradient for it (Serrano and Smith 2019)."""

    output: Output = "log_odds"

    procedure = AttentionMaps("weights_x_gradient")


class Rollout(_AttentionMethod):
    """Attention multiplied through the layers, with half for the residuals (Abnar and Zuidema 2020)."""

    def _scores(self, probe: Probe, maps: Tensor, pooled: Tensor) -> Tensor:
        return _rolled_out(probe, pooled, _plus_identity(maps) / 2)


class AttentionFlow(_AttentionMethod):
    """The maximum flow from the pooled position to each token (Abnar and Zuidema 2020)."""

    cost = Passes(1, note=f"also a maximum flow for each of at most {_MOST_FLOW_TOKENS} tokens")

    def _in_one_row(self, probe: Probe) -> Requests[Tensor]:
        if (tokens := len(probe.embeddings)) > _MOST_FLOW_TOKENS:
            raise InputError(
                f"attention_flow takes at most {_MOST_FLOW_TOKENS} tokens, and the text has {tokens:,}. "
                "Use rollout, or a shorter text."
            )
        return super()._in_one_row(probe)

    def _scores(self, probe: Probe, maps: Tensor, pooled: Tensor) -> Tensor:
        _warn_of_a_pooled_word(probe, pooled)
        # The nodes: a source, then each layer's tokens from the last layer down to the embeddings.
        blocks = [pooled[None], *(_plus_identity(maps) / 2).flip(0)]
        edges = block_diag([(block * _FLOW_UNITS).round().int().numpy() for block in blocks], format="coo")
        nodes = 1 + edges.shape[1]
        graph = csr_array((edges.data, (edges.row, edges.col + 1)), shape=(nodes, nodes))
        flows = [maximum_flow(graph, 0, sink).flow_value for sink in range(nodes - len(pooled), nodes)]
        return torch.from_numpy(np.array(flows) / _FLOW_UNITS)


class GenericAttention(_WithGradient):
    """The positive part of attention times its gradient, through the layers (Chefer et al., ICCV 2021)."""

    output: Output = "log_odds"

    procedure = AttentionMaps("positive_weights_x_gradient")

    def _scores(self, probe: Probe, maps: Tensor, pooled: Tensor) -> Tensor:
        return _rolled_out(probe, pooled, _plus_identity(maps))


class Chefer(_WithGradient):
    """Attention's relevance times its gradient, through the layers (Chefer et al., CVPR 2021)."""

    start_layer: Annotated[int, Between(0, 1000)] = 0
    output: Literal["logit"] = "logit"

    procedure = RelevanceMaps()
    cost = Passes(1, 2, note="in float64, so it takes as long as three or four plain gradients")
    derives_from_lrp = True

    def _scores(self, probe: Probe, maps: Tensor, pooled: Tensor) -> Tensor:
        if not has_float64(probe.embeddings.device):
            probe.warn("This device has no float64, so rounding may move these scores far. Use the CPU.")
        maps = _plus_identity(maps[_checked(self.start_layer, maps) :])
        return _rolled_out(probe, pooled, maps / maps.sum(dim=-1, keepdim=True))


def _checked(layer: int, maps: Tensor) -> int:
    if not -len(maps) <= layer < len(maps):
        raise UnsupportedError(f"there is no layer {layer}", f"Choose one from 0 to {len(maps) - 1}")
    return layer


def _plus_identity(maps: Tensor) -> Tensor:
    return maps + torch.eye(maps.shape[-1])


def _rolled_out(probe: Probe, pooled: Tensor, maps: Tensor) -> Tensor:
    """Returns the pooled row of the maps' product, with later layers on the left."""
    _warn_of_a_pooled_word(probe, pooled)
    for layer in maps.flip(0):
        pooled = pooled @ layer
    return pooled


def _warn_of_a_pooled_word(probe: Probe, pooled: Tensor) -> None:
    if pooled[~probe.template.cpu()].any():
        probe.warn(
            "The model pools tokens of the text itself, and this method credits each pooled token for its "
            "own position, whatever it says. attnlrp and shapley do not."
        )
