"""A folder whose files change all together or not at all, beside files that are not ours.

A save writes everything into `PARTIAL` and renames that to `COMPLETE`: that one rename is the
moment it happens. The files then move up into the folder, the manifest last. A reader prefers
`COMPLETE`, so it finds a whole result wherever the writer was stopped.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from ...envs.checks import flag

FORMAT, FORMAT_VERSION = "saddlegym result", 2
MANIFEST = "result.json"
FILES = ("table.csv", "runs.csv", "strategies.csv", "arrays.npz")
PARTIAL, COMPLETE, LOCK = ".result.partial", ".result.complete", ".result.lock"


def check_destination(folder: str | PathLike[str], overwrite: bool = False) -> None:
    """Raise `FileExistsError` if `Result.save` would refuse a folder. Call it before a long run.

    A folder is refused if it already holds a result, or if another file is in the way.

    Args:
        folder, overwrite: As in `Result.save`.
    """
    folder, overwrite = Path(folder), flag("overwrite", overwrite)
    for path in (folder, *folder.parents):
        if path.exists() and not path.is_dir():
            raise FileExistsError(f"cannot save in {folder}: {path} is a file")
    ours = _our_files(folder)
    if ours and not overwrite:
        raise FileExistsError(
            f"{folder} already holds a result; choose another folder, or ask to overwrite it"
        )
    for name in (MANIFEST, *FILES):
        if name not in ours and os.path.lexists(folder / name):
            raise FileExistsError(
                f"{folder / name} is not part of a result that this saddlegym can read; "
                "move it, or choose another folder"
            )


def commit(
    folder: Path, manifest: dict[str, Any], write: Callable[[Path], None], overwrite: bool
) -> None:
    """Put the manifest, and the files that `write` makes in a given place, into the folder."""
    check_destination(folder, overwrite)
    with draft(folder) as partial:
        _move_up(folder)
        check_destination(folder, overwrite)  # Another process may have saved meanwhile.
        write(partial)
        files = {path.name: _checksum(path) for path in sorted(partial.iterdir())}
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "files": files}
        text = json.dumps(header | manifest, indent=1, ensure_ascii=False)
        (partial / MANIFEST).write_text(text + "\n", encoding="utf-8")
        for path in partial.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        partial.rename(folder / COMPLETE)
        _move_up(folder)


@contextmanager
def draft(folder: Path) -> Iterator[Path]:
    """Lock the folder, and give an empty place in it for files that are not yet whole.

    The place always has the same name, so the next writer clears what a killed one left.
    """
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK):
        shutil.rmtree(folder / PARTIAL, ignore_errors=True)
        try:
            (folder / PARTIAL).mkdir()
            yield folder / PARTIAL
        finally:
            shutil.rmtree(folder / PARTIAL, ignore_errors=True)


def read_manifest(folder: Path) -> dict[str, Any]:
    path = _locate(folder, MANIFEST)
    if not path.is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise ValueError(f"{folder} is not a saved result: {cause}")
    return _parse_manifest(path)


def verified(folder: Path, manifest: dict[str, Any], name: str) -> Path:
    """The path of one of the result's files, if it is still as it was saved."""
    path = _locate(folder, name)
    if not path.is_file():
        raise ValueError(f"{name} is missing")
    if _checksum(path) != manifest["files"][name]:
        raise ValueError(f"{name} has changed since it was saved")
    return path


def _parse_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    match manifest:
        case {"format": name, "format_version": int(version)} if name == FORMAT:
            if version > FORMAT_VERSION:
                raise ValueError(
                    f"{path} has format version {version} and this saddlegym reads up to "
                    f"{FORMAT_VERSION}; upgrade saddlegym"
                )
            if not isinstance(manifest.get("files"), dict):
                raise ValueError(f"{path} is damaged: it lists no files")
            return manifest
    raise ValueError(f"{path} does not describe a saddlegym result")


def _our_files(folder: Path) -> set[str]:
    """The names that a result in the folder, or a stopped save, claims."""
    ours = set()
    for path in (folder / MANIFEST, folder / COMPLETE / MANIFEST):
        try:
            ours |= {MANIFEST, *_parse_manifest(path)["files"]}
        except (FileNotFoundError, ValueError):
            continue
    return ours


def _move_up(folder: Path) -> None:
    complete = folder / COMPLETE
    if (complete / MANIFEST).exists():
        ours, current = _our_files(folder), read_manifest(folder)["files"]
        for name in FILES:
            if (complete / name).exists():
                (complete / name).replace(folder / name)
            elif name in ours and name not in current:
                (folder / name).unlink(missing_ok=True)
        (complete / MANIFEST).replace(folder / MANIFEST)
    if complete.exists():
        complete.rmdir()


def _locate(folder: Path, name: str) -> Path:
    waiting = folder / COMPLETE / name
    return waiting if waiting.exists() else folder / name


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
