"""Writing files whole or not at all, and never over or among the inputs."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from calibrank.base.errors import InputError

if TYPE_CHECKING:
    from calibrank.base.input_file import InputFile

AnyPath: TypeAlias = "str | os.PathLike[str]"

_PIECE = 1 << 20


def check_destination(path: AnyPath, inputs: Iterable[InputFile] = ()) -> None:
    """Raise unless `path` may be written. It costs little, so ask before long work as well."""
    target, shown = Path(path), os.fspath(path)
    with _writing(path):
        if target.is_dir() or not target.parent.is_dir():
            raise InputError(
                f"Cannot write {shown}: {'it is a folder' if target.is_dir() else 'its folder does not exist'}."
            )
        if any(file.covers(target) for file in inputs):
            raise InputError(
                f"{shown} is an input of this run, or lies in a folder that is. Choose another name for the output."
            )
        # Replacing a file needs only its folder's permission, so its own would protect nothing unless we asked.
        if target.is_file() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {shown}: it is read-only.")


def open_descriptor(path: AnyPath) -> int | None:
    """The descriptor of this process that `path` names, as /dev/stdout and /dev/fd/3 do, or that is its output."""
    link = Path(path).absolute()
    for _ in range(40):
        if link.name.isdigit() and link.parent.resolve() == Path("/dev/fd").resolve():
            return int(link.name)
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), link.stat()) and link.is_file():
                return descriptor
    return None


@contextmanager
def replacing(path: AnyPath, inputs: Iterable[InputFile] = ()) -> Iterator[Path]:
    """A new, empty file to write. If the block ends without an error, its content becomes that of `path`."""
    check_destination(path, inputs)
    given = Path(path)
    with _writing(path):
        descriptor = open_descriptor(path)
        if descriptor is None and (given.is_file() or not given.exists()):
            target = given.resolve()
            draft = target.parent / f".calibrank-{os.urandom(8).hex()}.part"
            draft.touch(exist_ok=False)
            try:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield draft
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
            return
        import shutil
        import tempfile

        # A pipe, a device or a log that is open must be added to. Opening such a log by its name would empty it.
        with tempfile.TemporaryDirectory() as folder:
            (draft := Path(folder, "draft")).touch()
            yield draft
            sink = given.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")
            with sink, draft.open("rb") as content:
                shutil.copyfileobj(content, sink)


def write_whole(path: AnyPath, content: str | bytes, inputs: Iterable[InputFile] = ()) -> None:
    """Write `content`, text as UTF-8."""
    with replacing(path, inputs) as draft:
        if isinstance(content, bytes):
            draft.write_bytes(content)
            return
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            # In pieces, so that a long text is not held twice.
            file.writelines(content[at : at + _PIECE] for at in range(0, len(content), _PIECE))


@contextmanager
def _writing(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from error
