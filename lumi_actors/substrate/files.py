"""Replacing and removing LUMI's own files."""

import os
from pathlib import Path


def replace_file(path: Path | str, data: bytes, mode: int = 0o666, durable: bool = False) -> None:
    """No reader ever sees a part of it. A durable one also survives a loss of power."""
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        os.makedirs(folder, exist_ok=True)
    draft = f"{folder}/.{os.urandom(8).hex()}.tmp"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
        if durable:
            sync_folder(folder)
    except OSError:
        Path(draft).unlink(missing_ok=True)
        raise


def sync_folder(folder: Path | str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    """For LUMI's own folders, whatever permissions a command has left in them."""
    if os.path.isdir(path) and not os.path.islink(path):
        path.chmod(0o700)
        for name in os.listdir(path):
            remove(path / name)
        path.rmdir()
    elif os.path.lexists(path):
        path.unlink()
