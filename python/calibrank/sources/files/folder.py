"""A folder of Parquet files as one table, partitioned Hive-style or not."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from calibrank.base.errors import InputError
from calibrank.sources.files.content import FileContent
from calibrank.sources.parquet import ParquetPart, ParquetTable

_NOTES = (".md", ".json", ".html", ".log", ".crc")
_NO_KEY = ("__HIVE_DEFAULT_PARTITION__", "NULL")
# Such a table keeps the files of rows that were deleted or replaced, and only its log tells which those are.
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}


def _files(folder: Path, seen: dict[Path, Path]) -> Iterator[Path]:
    """The files under a folder, through links too. `seen` gathers the real path of everything that is entered."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or (entry.name.startswith("_") and "=" not in entry.name):
            continue
        if not entry.exists():
            raise InputError(f"{entry} is a link to something that does not exist. Mend or remove it.")
        if entry.is_file() and entry.suffix.lower() in _NOTES:
            continue
        if (other := seen.setdefault(entry.resolve(), entry)) != entry:
            raise InputError(f"{entry} and {other} are the same, so rows would be read twice. Remove the link.")
        yield from _files(entry, seen) if entry.is_dir() else [entry]


def _refuse_logged_table(root: Path) -> None:
    # A partition of such a table, or Iceberg's folder of data, holds deleted rows too.
    table = next(folder for folder in (root, *root.parents) if "=" not in folder.name)
    for folder in (table, table.parent) if table.name == "data" else (table,):
        for log, kind in _LOGS.items():
            if any(folder.glob(log)):
                raise InputError(
                    f"{folder.name} is {kind} table, whose files may hold rows that were deleted. Read it with that "
                    "format's library, and pass the table or save it as plain Parquet."
                )


def open_folder(folder: Path) -> ParquetTable:
    root = folder.resolve()
    _refuse_logged_table(root)
    seen = {root: root}
    files = list(_files(root, seen))
    if not files:
        raise InputError(f"The folder {folder} holds no Parquet files.")
    folders = (root, *(real for real, entry in seen.items() if entry.is_symlink() and real.is_dir()))
    parts = []
    for file in files:
        inside = file.relative_to(root)
        content = FileContent(file, f"{root.name}/{inside.as_posix()}", folders) if file.is_file() else None
        # A file that is skipped could hold rows, so anything that does not look like a note must be Parquet.
        if content is None or content.compression or not content.start.startswith(b"PAR1"):
            raise InputError(f"A folder is read as one Parquet table, but {file.name} in {folder} is not Parquet.")
        pairs = (name.partition("=") for name in inside.parts[:-1] if "=" in name)
        keys = {unquote(key): None if value in _NO_KEY else unquote(value) for key, _, value in pairs}
        parts.append(ParquetPart(content, keys))
    table = ParquetTable(parts, str(folder))
    table.inputs = tuple(part.content.record for part in parts)
    return table
