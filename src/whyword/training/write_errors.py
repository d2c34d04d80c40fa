"""Reports a failed write in one line, whichever library was writing."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whyword.errors import InputError, reporting_os_errors

# safetensors and tokenizers quote the system's error number. PyTorch only says where its writer stopped.
_ERROR_NUMBER = re.compile(r"\(os error (\d+)\)")
_TORCH_WRITER = re.compile(r"PytorchStreamWriter|unexpected pos \d+ vs \d+|open file failed|cannot be opened")


@contextmanager
def reporting_write_errors(folder: Path) -> Iterator[None]:
    with reporting_os_errors("write in", folder, "Fix that, and run the same command to resume."):
        try:
            yield
        except (InputError, OSError):
            raise
        except Exception as error:  # tokenizers raises a plain Exception
            if found := _ERROR_NUMBER.search(str(error)):
                raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
            if _TORCH_WRITER.search(str(error)):
                raise OSError(
                    errno.EIO, "A checkpoint was cut short, so the disk is probably full"
                ) from error
            raise
