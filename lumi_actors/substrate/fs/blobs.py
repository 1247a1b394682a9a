"""Texts kept by their content, and checked whenever they are read."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import brotli

from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.files import replace_file

_QUALITY = 4
_LEAST_BYTES = 4096
_LEAST_SAVING = 0.1


class Blob(NamedTuple):
    digest: str  # of the text
    name: str  # the digest of the stored bytes, which differs if they are compressed
    bytes: int
    characters: int
    lines: int


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def line_count(text: str) -> int:
    breaks = text.count("\n")
    return breaks if text.endswith("\n") else breaks + 1


class Blobs:
    def __init__(self, places: Places) -> None:
        self._folder = places.blobs

    def path(self, name: str) -> Path:
        return self._folder / name[:2] / name

    def put(self, text: str) -> Blob:
        data = text.encode()
        stored = data
        if len(data) >= _LEAST_BYTES:
            packed = brotli.compress(data, quality=_QUALITY)
            stored = packed if len(packed) <= len(data) * (1 - _LEAST_SAVING) else data
        blob = _described(text, hashlib.sha256(stored).hexdigest())
        if self.get(blob) is None:
            replace_file(self.path(blob.name), stored, durable=True)
        return blob

    def get(self, blob: Blob) -> str | None:
        """None if it is gone, or is damaged and has now been moved aside."""
        try:
            stored = self.path(blob.name).read_bytes()
        except FileNotFoundError:
            return None
        if hashlib.sha256(stored).hexdigest() == blob.name:
            text = (stored if blob.name == blob.digest else brotli.decompress(stored)).decode()
            if _described(text, blob.name) == blob:
                return text
        (self._folder / "corrupt").mkdir(exist_ok=True)
        self.path(blob.name).replace(self._folder / "corrupt" / blob.name)
        return None


def _described(text: str, name: str) -> Blob:
    return Blob(digest(text), name, len(text.encode()), len(text), line_count(text))
