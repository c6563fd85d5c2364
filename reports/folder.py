"""Writing a run's folder, so that it holds one whole run and loses nobody's file.

A file is ours if `result.json` lists it with the digest that it still has. A new run is written to
STAGING, which one rename turns into READY. Before that rename the earlier run is untouched. After
it the new run is whole, and whoever next opens the folder finishes moving it into place.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from bayescheck.problems.errors import InputError
from bayescheck.reports import saved

HTML, PDF, DRAWS, PREDICTIONS = "report.html", "report.pdf", "draws.nc", "predictions.csv"
SUBFOLDERS = ("figures", "tables")
LOCK, STAGING, READY = ".bayescheck-lock", ".bayescheck-staging", ".bayescheck-ready"

_OUR_NAMES = re.compile(rf"(({'|'.join(SUBFOLDERS)})/)?\w[\w-]*\.\w+")


def digest(data: bytes) -> str:
    """Return what `result.json` lists beside a file's name."""
    return hashlib.sha256(data).hexdigest()


def check(folder: Path, pdf: bool) -> None:
    """Refuse a folder that a run could not be written to. Creates nothing in a new one."""
    with _explained(folder):
        nearest = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
        if not nearest.is_dir():
            raise InputError(f"{nearest} is not a folder. Choose another folder for the report.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{nearest} is read-only. Choose another folder for the report.")
        with reading(folder):
            again = [name for name in _listed(folder) if name != PDF]
            always = [saved.NAME, HTML, DRAWS, PREDICTIONS]
            _refuse_to_replace(folder, [*always, *again, *([PDF] if pdf else [])])


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace the run in `folder` with `files`, among which is `result.json`."""
    for name in files:  # A figure's name may come from a saved run, which anyone can edit.
        if not _OUR_NAMES.fullmatch(name):
            raise InputError(f"{name!r} cannot be a file of a run. Run the check again.")
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK):
            _finish(folder)
            _refuse_to_replace(folder, files)
            shutil.rmtree(folder / STAGING, ignore_errors=True)
            try:
                for name, data in files.items():
                    _write_durably(folder / STAGING / name, data)
                (folder / STAGING).rename(folder / READY)
                _finish(folder)
            finally:  # Ctrl-C too leaves one whole run, the earlier or the new.
                shutil.rmtree(folder / STAGING, ignore_errors=True)
                _finish(folder)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Keep writers out of a run's folder, having finished any write that was cut short."""
    if os.access(folder, os.W_OK) and any((folder / n).exists() for n in (LOCK, STAGING, READY)):
        with FileLock(folder / LOCK):
            _finish(folder)
            yield
    else:
        yield


def _finish(folder: Path) -> None:
    """Move READY into place. It can be cut short anywhere and run again."""
    ready = folder / READY
    if (ready / saved.NAME).exists():
        new = _listed(ready)
        for name, expected in _listed(folder).items():
            if name not in new and _matches(folder / name, expected):
                (folder / name).unlink()
        waiting = [name for name in (*new, saved.NAME) if (ready / name).exists()]
        _refuse_to_replace(folder, waiting)
        for name in waiting:
            (folder / name).parent.mkdir(exist_ok=True)
            (ready / name).replace(folder / name)
        for name in SUBFOLDERS:
            with suppress(OSError):  # Only an empty one goes.
                (folder / name).rmdir()
    shutil.rmtree(ready, ignore_errors=True)


def _listed(folder: Path) -> dict[str, str]:
    """Return the files of the run in `folder`, if there is one, with their digests."""
    if not os.path.lexists(folder / saved.NAME):
        return {}
    try:
        files = saved.read_header(folder).files
    except InputError:
        raise InputError(
            f"{folder / saved.NAME} is not a run that this release can read, so it will not be "
            "replaced. Move it, or choose another folder."
        ) from None
    return {name: value for name, value in files.items() if _OUR_NAMES.fullmatch(name)}


def _matches(path: Path, expected: str | None) -> bool:
    return path.is_file() and not path.is_symlink() and digest(path.read_bytes()) == expected


def _refuse_to_replace(folder: Path, names: Iterable[str]) -> None:
    listed = _listed(folder)
    for name in names:
        path = folder / name
        if "/" in name and os.path.lexists(path.parent) and not path.parent.is_dir():
            path = path.parent
        if name != saved.NAME and os.path.lexists(path) and not _matches(path, listed.get(name)):
            why = "was changed after it was written" if name in listed else "is not from a run"
            raise InputError(
                f"{path} {why}, so it will not be replaced. Move it, or choose another folder."
            )


def _write_durably(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The report cannot be written to {folder}: {error.strerror or error}. "
            "Put that right, or choose another folder."
        ) from None
