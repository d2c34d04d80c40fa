"""Catches a refusal, which must be one line."""

import pytest

import whyword


def refusal(call, *arguments, **keywords):
    with pytest.raises(whyword.InputError) as caught:
        call(*arguments, **keywords)
    assert "\n" not in str(caught.value)
    return str(caught.value)
