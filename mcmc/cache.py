"""References on disk. An entry is believed only if its checksum, which covers its key, holds."""

import contextlib
import functools
import getpass
import hashlib
import os
import tempfile
import time
from collections.abc import Iterable
from importlib import metadata, util
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import platformdirs

from bayescheck.mcmc.reference import Reference

MOST_BYTES = 1_000_000_000
LIBRARIES = ("pymc", "pytensor", "nutpie", "arviz-stats", "numba", "numpy", "scipy")
SUFFIX = ".reference"
DIGEST_BYTES = 32


def folder() -> Path:
    """Return $BAYESCHECK_CACHE, else the user's cache folder, else one that can be written."""
    if chosen := os.environ.get("BAYESCHECK_CACHE"):
        return Path(chosen)
    usual = platformdirs.user_cache_path("bayescheck")
    return usual if can_write(usual) else scratch_folder()


def can_write(path: Path) -> bool:
    """Say whether `path` is, or could be made, a folder that we may write in."""
    nearest = next(place for place in (path, *path.parents) if os.access(place, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


@functools.cache
def scratch_folder() -> Path:
    """Return a private folder for users whose home is read-only, the same one each time."""
    path = Path(tempfile.gettempdir()) / f"bayescheck-{getpass.getuser()}"
    path.mkdir(mode=0o700, exist_ok=True)
    status = path.lstat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        return Path(tempfile.mkdtemp(prefix="bayescheck-"))  # Someone else could write there.
    return path


@functools.cache
def versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}


def key(module: str, parts: Iterable[Any]) -> str:
    """Return a digest of `parts`, our PyMC code with `module`, and the libraries' versions."""
    digest = hashlib.sha256(_source_digest(module))
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.dtype.str, part.shape)).encode())
            digest.update(np.ascontiguousarray(part).reshape(-1).data)
        else:
            digest.update(repr(part).encode() + b"\0")
    return digest.hexdigest()


def read(name: str) -> Reference | None:
    """Return the entry, or None if it is missing, damaged or another key's."""
    path = folder() / (name + SUFFIX)
    try:
        stored = memoryview(path.read_bytes())
    except OSError:
        return None
    body = stored[DIGEST_BYTES:]
    if stored[:DIGEST_BYTES] != _checksum(name, body):
        return None
    with contextlib.suppress(OSError):
        # The least recently used go first. The file system's own "now" ticks too coarsely.
        os.utime(path, ns=(time.time_ns(),) * 2)
    return _DECODER.decode(body)


def write(name: str, reference: Reference) -> None:
    """Store an entry atomically. A cache that cannot be written costs time, never a verdict."""
    body = msgspec.msgpack.encode(reference, enc_hook=_pack)
    with contextlib.suppress(OSError):
        place = folder()
        place.mkdir(parents=True, exist_ok=True)
        partial = place / f"{name}.{os.urandom(8).hex()}{SUFFIX}"
        try:
            partial.write_bytes(_checksum(name, body) + body)
            partial.replace(place / (name + SUFFIX))
        finally:
            partial.unlink(missing_ok=True)
        trim(MOST_BYTES)


def entries() -> list[tuple[Path, int]]:
    """Return each entry and its size, the most recently used first."""
    found = []
    for path in folder().glob("[0-9a-f]" * 64 + "*" + SUFFIX):
        with contextlib.suppress(FileNotFoundError):  # Another process may be trimming too.
            found.append((path.stat(), path))
    found.sort(key=lambda entry: -entry[0].st_mtime)
    return [(path, status.st_size) for status, path in found]


def trim(most_bytes: int) -> None:
    """Delete the least recently used entries until the rest fit."""
    room = most_bytes
    for path, size in entries():
        room -= size
        if room <= 0:
            path.unlink(missing_ok=True)


@functools.cache
def _source_digest(module: str) -> bytes:
    here = Path(__file__).parent
    spec = util.find_spec(module)
    assert spec
    assert spec.origin
    files = [
        Path(spec.origin),
        *sorted(here.glob("*.py")),
        *sorted(here.parent.glob("problems/*.py")),
    ]
    text = b"".join(file.read_bytes() for file in files)
    return hashlib.sha256(text + repr(versions()).encode()).digest()


def _checksum(name: str, body: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(name.encode())
    digest.update(body)
    return digest.digest()


def _pack(value: Any) -> msgspec.msgpack.Ext:
    array = np.asarray(value)
    return msgspec.msgpack.Ext(
        1, msgspec.msgpack.encode([array.dtype.str, array.shape, array.tobytes()])
    )


def _unpack(code: int, data: memoryview) -> Any:
    dtype, shape, raw = msgspec.msgpack.decode(data)
    return np.frombuffer(raw, dtype).reshape(shape)


_DECODER = msgspec.msgpack.Decoder(Reference, ext_hook=_unpack, dec_hook=lambda _, array: array)
