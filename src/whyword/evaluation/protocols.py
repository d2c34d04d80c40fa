"""What each protocol scores, and with which methods and metrics unless the user names others."""

from collections.abc import Sequence
from dataclasses import dataclass

from whyword.data.example import Example
from whyword.model.classifier import Classifier


@dataclass(frozen=True)
class ComparisonProtocol:
    methods: tuple[str, ...]
    # Only confident, correct predictions on whole texts count, and word pieces are averaged for ground truth.
    as_thesis: bool = False

    def methods_for(self, classifier: Classifier) -> Sequence[str]:
        """Returns the default methods. Answers, and models without tokens, have lists of their own."""
        if classifier.traits.answers and not self.as_thesis:
            return _FOR_ANSWERS
        return self.methods if "tokens" in classifier.offers or self.as_thesis else _WITHOUT_TOKENS

    def metrics_for(self, classifier: Classifier, examples: Sequence[Example]) -> list[str]:
        """Returns the default metrics. The thesis measures faithfulness only without ground truth."""
        present = [name for name in _FOR_ANNOTATIONS if any(getattr(each, name) for each in examples)]
        truth = [metric for name in present for metric in _FOR_ANNOTATIONS[name]]
        if classifier.traits.answers:
            return [*_DROPS, *truth]
        if truth and self.as_thesis:
            return truth
        baselines = ["mask", "delete"] if "tokens" in classifier.offers else ["delete"]
        return [f"{m}:baseline={b}" for m in ("comprehensiveness", "sufficiency") for b in baselines] + truth


_FOR_ANNOTATIONS = {
    "word_values": [f"top_k_overlap:k={k}" for k in (1, 3, 5)],
    "keywords": [f"keyword_recall:k={k}" for k in (5, 10, 15)],
    "rationale": ["auprc", "token_f1", "iou_f1"],
    "planted": ["shortcut_precision"],
}
_DROPS = [f"log_probability_drop:k={k},texts=first" for k in (1, 3)]
_FOR_ANSWERS = "gradient", "gradient_x_input", "occlusion", "contextcite"
_WITHOUT_TOKENS = "occlusion", "lime:samples=80", "shapley:samples=80,fit=nonlinear"
_SIZES = 20, 50, 100

PROTOCOLS = {
    "default": ComparisonProtocol(
        (
            "gradient",
            "gradient_x_input",
            "smoothgrad_x_input:samples=8",
            "integrated_gradients:steps=16",
            "deeplift",
            "generic_attention",
            "occlusion",
            "shapley:samples=80",
        )
    ),
    "thesis": ComparisonProtocol(
        (
            "gradient:reduce=mean,output=probability",
            "gradient_x_input:output=probability",
            *(
                f"integrated_gradients:steps={n},rule=trapezoid,baseline=zero,specials=replace,output=probability"
                for n in _SIZES
            ),
            *(f"smoothgrad:samples={n},noise=0.05,reduce=mean,output=probability" for n in _SIZES),
            *(f"smoothgrad_x_input:samples={n},noise=0.05,output=probability" for n in _SIZES),
            *(f"kernel_shap:samples={n},players=token,output=probability" for n in (100, 200, 500)),
            "chefer",
        ),
        as_thesis=True,
    ),
}
