"""A prompt's blocks, as the one message that the model gets."""

import base64
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import schema

from lumi_actors.engine.typed_text import prompt_text
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.markdown import fenced


def message_of(blocks: Sequence[object], workspace: Path) -> tuple[str, list[tuple[bytes, str]]]:
    """The text, and each image with a name."""
    parts = []
    images = list[tuple[bytes, str]]()
    for block in blocks:
        match block:
            case schema.TextContentBlock():
                parts.append(block.text)
            case schema.ResourceContentBlock():
                parts.append(_named(block.uri, workspace))
            case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as r):
                parts.append(f"\n{_named(r.uri, workspace)}:\n{fenced(r.text)}\n")
            case schema.ImageContentBlock():
                images.append((_decoded(block.data), f"pasted image {len(images) + 1}"))
            case _:
                raise BadUsage("a prompt can hold text, images, and files of text")
    text = prompt_text(" ".join(parts))
    if not (text or images):
        raise BadUsage("the prompt is empty")
    return text or "See the image.", images


def _named(uri: str, workspace: Path) -> str:
    """A file goes by the path that the model's tools take."""
    parts = urlsplit(uri)
    if parts.scheme != "file":
        return uri
    path = unquote(parts.path).removeprefix(f"{workspace}/")
    return f"{path}#{parts.fragment}" if parts.fragment else path


def _decoded(data: str) -> bytes:
    try:
        return base64.b64decode(data)
    except ValueError:
        raise BadUsage("an image is not valid Base64") from None
