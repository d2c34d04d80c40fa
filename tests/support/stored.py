"""Compares what is written today with the stored samples, which are older than the key `kind`."""

import re


def without_kind(content):
    """Returns a file's bytes, or a record, without the kind that each record names. There must be one."""
    if isinstance(content, dict):
        assert "kind" in content
        return {key: value for key, value in content.items() if key != "kind"}
    rest, count = re.subn(rb'(?m)^(.*?)"kind": "\w+", ', rb"\1", content)
    assert count == len(content.splitlines())
    return rest
