"""The images of a task. The journal holds only their names."""

import hashlib
import re

from lumi_actors.messages.conversation import Image
from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.files import replace_file

MAX_IMAGE_BYTES = 3_750_000  # in Base64, the 5 MB that the strictest provider takes
MAX_IMAGES = 20  # in one request

_KINDS = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n....IHDR)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)"
    rb"|(?P<webp>RIFF....WEBP)",
    re.DOTALL,
)


def image_kind(data: bytes) -> str | None:
    found = _KINDS.match(data)
    return found.lastgroup if found else None


def save_image(places: Places, task: str, data: bytes, label: str) -> Image:
    kind = image_kind(data)
    name = f"{hashlib.sha256(data).hexdigest()[:16]}.{kind}"
    replace_file(places.images(task) / name, data)
    return Image(f"image/{kind}", name, label)
