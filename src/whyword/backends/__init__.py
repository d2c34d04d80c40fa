"""The kinds of model that whyword runs. Each is a subclass of `Classifier`."""

from whyword.backends.function import FunctionModel
from whyword.backends.network import TorchModel
from whyword.model.classifier import Classifier

BACKENDS: list[type[Classifier]] = [TorchModel, FunctionModel]  # a model gets the first that runs it
