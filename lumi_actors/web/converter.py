"""A program: `converter KIND [URL]` prints the text of its input, or fails and prints why."""

import resource
import sys
from collections.abc import Iterable

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.text import one_line, plain
from lumi_actors.web import extras

MAX_MEMORY = 2_000_000_000
MAX_CHARACTERS = 5_000_000


def text_of(data: bytes, kind: str, url: str = "") -> str:
    try:
        return _joined(_parts(data, kind, url))
    except Refused:
        raise
    except ModuleNotFoundError as error:
        raise extras.missing(error.name, "documents") from None
    except MemoryError:
        raise Refused("Reading it takes too much memory.") from None
    except Exception as error:  # these parsers meet a damaged file with errors of every type
        cause = one_line(str(error), 200) or type(error).__name__
        raise Refused(f"It is damaged, or is no {kind.upper()} file ({cause}).") from None


def _parts(data: bytes, kind: str, url: str) -> Iterable[str]:
    if kind == "html":
        from lumi_actors.web.markup import markdown

        return [markdown(data.decode(), url)]
    from lumi_actors.web.documents import READERS

    return READERS[kind](data)


def _joined(parts: Iterable[str]) -> str:
    taken = []
    size = 0
    for part in parts:
        taken.append(f"{part[: MAX_CHARACTERS - size]}\n")
        size = size + len(part) + 1
        if size >= MAX_CHARACTERS:
            taken.append(f"[The text is cut here, at {MAX_CHARACTERS:,} characters.]\n")
            break
    return "".join(taken)


def main() -> int:
    if sys.platform == "linux":  # macOS does not keep this limit
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        most = min(hard, MAX_MEMORY) if hard >= 0 else MAX_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (most, hard))
    try:
        text = text_of(sys.stdin.buffer.read(), *sys.argv[1:])
        code = 0
    except Refused as reason:
        text = str(reason)
        code = 1
    sys.stdout.buffer.write(plain(text).encode())
    return code


if __name__ == "__main__":
    sys.exit(main())
