"""What a report says about the built-in methods. Importing the methods themselves would load torch."""

from collections.abc import Iterable

from whyword.records.method_specs import name_of

DESCRIPTIONS = {
    "tested": "the scores of gates, corrected by really deleting the strongest words",
    "gates": "how the output responds as the attention to each word is turned down",
    "random": "a control that ranks the words at random",
    "gradient": "the size of the output's gradient at each word",
    "gradient_x_input": "the output's gradient times the word's embedding",
    "smoothgrad": "the size of the gradient, averaged over noisy copies of the text",
    "smoothgrad_x_input": "the gradient averaged over noisy copies of the text, times the word's embedding",
    "integrated_gradients": "gradients summed along a line from a blank text to this one",
    "discretized_integrated_gradients": "gradients summed along a path that stays near real words",
    "kernel_shap": "each word's share of the output, fitted to texts with random words removed",
    "shapley": "each word's mean effect over the sets of other words that it could join",
    "lime": "a linear model fitted to texts with random words removed",
    "occlusion": "how far the output falls when one word is removed",
    "contextcite": "a sparse linear model fitted to texts with half of their parts deleted",
    "attention": "the attention that each word gets",
    "attention_x_gradient": "the attention that each word gets, times the output's gradient for it",
    "attention_norm": "the size of what attention passes on from each word",
    "rollout": "attention multiplied through the layers",
    "attention_flow": "the largest flow of attention through the layers to each word",
    "chefer": "attention's relevance times its gradient, through the layers",
    "generic_attention": "attention times its gradient, through the layers",
    "lrp": "the output shared out backwards through the layers, which is called relevance propagation",
    "attnlrp": "the output shared out backwards through the layers, attention included",
    "cplrp": "the output shared out backwards through the layers, with attention held fixed",
    "masked_lrp": "the output shared out backwards through the layers, also with the top words masked",
    "deeplift": "the change from a blank text to this one, shared out layer by layer",
    "deepshap": "the change from random texts to this one, shared out layer by layer",
}
DERIVED_FROM_LRP = {"chefer", "lrp", "attnlrp", "cplrp", "masked_lrp"}
PATENT_NOTICE = (
    "According to the README of LXT, its authors' library, layer-wise relevance propagation is patented and "
    "free only for personal and scientific use."
)


def patent_notice(specs: Iterable[str]) -> str:
    """Returns the notice for those of the methods that it concerns, or nothing if it concerns none."""
    names = [name for name in dict.fromkeys(map(name_of, specs)) if name in DERIVED_FROM_LRP]
    return f"Patent notice for {', '.join(names)}: {PATENT_NOTICE}" if names else ""
