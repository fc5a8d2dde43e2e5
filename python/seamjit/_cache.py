"""The disk cache of object code. A key holds all that the code depends on, so none goes stale."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Iterator

# Each shard is trimmed on its own, so a write looks at few files.
_SHARDS = 64
MAX_BYTES = 256 * 2**20
_SUFFIX = ".code"
_DIGEST_SIZE = hashlib.sha256().digest_size

enabled = True


def folder() -> str | None:
    """Return this user's folder of entries, or None if the cache is off."""
    root = os.environ.get("SEAMJIT_CACHE_DIR")
    if root is None:
        caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        root = os.path.join(caches, "seamjit") if os.path.isabs(caches) else ""
    if not root or not enabled:
        return None
    return os.path.join(os.path.abspath(os.path.expanduser(root)), f"user-{os.getuid()}")


def key_of(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()


def load(key: str) -> bytes | None:
    """Return what was stored, unless it is damaged or someone else could have written it."""
    if (root := folder()) is None:
        return None
    try:
        with open(_path(root, key), "rb", opener=_open_without_waiting) as file:
            status = os.fstat(file.fileno())
            if status.st_uid != os.getuid() or status.st_mode & 0o022:
                return None
            content = file.read() or b""
            with contextlib.suppress(OSError):
                os.utime(file.fileno())
    except OSError:
        return None
    code = content[_DIGEST_SIZE:]
    return code if content[:_DIGEST_SIZE] == _seal(key, code) else None


def store(key: str, code: bytes) -> None:
    """Add an entry, whole or not at all."""
    if (root := folder()) is None:
        return
    path = _path(root, key)
    shard = os.path.dirname(path)
    draft = os.path.join(shard, f"draft-{os.getpid()}-{threading.get_ident()}-{key}{_SUFFIX}")
    try:
        for level in (root, shard):
            os.makedirs(level, mode=0o700, exist_ok=True)
            if os.stat(level).st_uid != os.getuid():
                return
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(_seal(key, code) + code)
        os.replace(draft, path)
        _trim(shard)
    except OSError:
        _remove(draft)


def usage() -> tuple[int, int]:
    """Return the number of entries, and their size in bytes."""
    sizes = [status.st_size for shard in _shards() for _, status in _entries(shard)]
    return len(sizes), sum(sizes)


def clear() -> None:
    for shard in _shards():
        for path, _ in _entries(shard):
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)


def _open_without_waiting(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NONBLOCK)


def _seal(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def _path(root: str, key: str) -> str:
    return os.path.join(root, str(int(key[:4], 16) % _SHARDS), key + _SUFFIX)


def _shards() -> list[str]:
    root = folder()
    return [os.path.join(root, str(shard)) for shard in range(_SHARDS)] if root else []


def _entries(shard: str) -> Iterator[tuple[str, os.stat_result]]:
    with contextlib.suppress(OSError), os.scandir(shard) as listing:
        for entry in listing:
            if entry.name.endswith(_SUFFIX):
                with contextlib.suppress(FileNotFoundError):
                    yield entry.path, entry.stat()


def _trim(shard: str) -> None:
    """Keep the most recently used entries that fit."""
    room = MAX_BYTES // _SHARDS
    for path, status in sorted(_entries(shard), key=lambda entry: -entry[1].st_mtime_ns):
        room -= status.st_size
        if room < 0:
            _remove(path)


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)
