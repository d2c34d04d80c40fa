from contextlib import ExitStack

import pytest
import task_zoo
from fake_server import serving

import whyword


@pytest.fixture
def serve():
    """Starts a fake server, which stops when the test ends."""
    with ExitStack() as stack:
        yield lambda *offers, **behaviour: stack.enter_context(serving(*offers, **behaviour))


@pytest.fixture(scope="session")
def local_parts():
    """A random chat model, whose proposals are worthless."""
    return task_zoo.build("llama", "ForCausalLM", chat=True, max_position_embeddings=1024)


@pytest.fixture(scope="session")
def stand_in(local_parts):
    return whyword.load(*local_parts)
