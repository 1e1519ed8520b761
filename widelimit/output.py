"""Files are written whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from widelimit.errors import InputError


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only if the block finishes."""
    target = Path(path)
    scratch = target.parent / f".{uuid.uuid4().hex}{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}; choose another location.") from error


def require_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written. Call it before minutes of work, not after."""
    existing = next(filter(os.path.exists, (folder.absolute(), *folder.absolute().parents)))
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"Cannot write into {folder}: {existing} is not a writable folder; choose one that is.")
