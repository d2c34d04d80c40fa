"""The kinds of model that whyword runs. Each is a subclass of `Classifier`."""

from whyword.backends.function import FunctionModel
from whyword.backends.network import TorchModel
from whyword.backends.server import ServerModel
from whyword.model.classifier import Classifier

# A model gets the first that runs it.
BACKENDS: list[type[Classifier]] = [TorchModel, FunctionModel, ServerModel]
