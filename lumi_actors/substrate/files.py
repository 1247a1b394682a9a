"""Replacing and removing LUMI's own files."""

import os
from pathlib import Path


def replace_file(path: Path, data: bytes) -> None:
    """No reader ever sees a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


def remove(path: Path) -> None:
    """For LUMI's own folders, whatever permissions a command has left in them."""
    if os.path.isdir(path) and not os.path.islink(path):
        path.chmod(0o700)
        for name in os.listdir(path):
            remove(path / name)
        path.rmdir()
    elif os.path.lexists(path):
        path.unlink()
