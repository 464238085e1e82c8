"""Writing files whole or not at all, and never over an input."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from calibrank.base.errors import InputError

if TYPE_CHECKING:
    from calibrank.base.input_file import InputFile


def refuse_overwriting(path: str | os.PathLike[str], inputs: Iterable[InputFile]) -> None:
    """Raise if `path` is one of the inputs, by any name or link."""
    target = Path(path)
    for file in inputs:
        if file.path is not None and target.exists() and file.path.exists() and target.samefile(file.path):
            raise InputError(f"{os.fspath(path)} is an input of this run. Choose another name for the output.")


def write_whole(path: str | os.PathLike[str], content: str | bytes, inputs: Iterable[InputFile] = ()) -> None:
    """Write `content` (text as UTF-8) beside `path`, then move it into place."""
    refuse_overwriting(path, inputs)
    data = content.encode() if isinstance(content, str) else content
    given = Path(path)
    target = given.resolve()
    draft = target.parent / f".calibrank-{os.urandom(8).hex()}.part"
    try:
        if given.exists() and not given.is_file():
            # A pipe or a device must be written to, not replaced.
            given.write_bytes(data)
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                file.write(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error
