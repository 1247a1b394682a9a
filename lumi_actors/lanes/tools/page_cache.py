"""The last few long texts that were dear to get, for their later pages. A lane is a process."""

MAX_KEPT = 8

_texts: dict[str, str] = {}


def keep(name: str, text: str) -> str:
    _texts.pop(name, None)
    _texts[name] = text
    if len(_texts) > MAX_KEPT:
        del _texts[next(iter(_texts))]
    return text


def kept(name: str) -> str | None:
    return _texts.get(name)
