"""What can go wrong in a request to a model, and how long to wait before the next."""

import math
import random
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from lumi_actors.messages.conversation import Usage
from lumi_actors.messages.text import one_line

_WORTH_RETRYING = (408, 409, 429)


class ProviderError(Exception):
    def __init__(
        self, text: str, transient: bool, status: int | None = None, wait: float | None = None
    ) -> None:
        super().__init__(text)
        self.transient, self.status, self.wait = transient, status, wait
        self.is_overflow = False  # the request did not fit, and no part of a reply had come
        self.window: int | None = None  # the model's, in tokens, if an overflow error states it
        self.spent: Usage | None = None  # on a reply that began and was dropped


def broken(text: str) -> ProviderError:
    """A reply that did not arrive whole. A new request may well succeed."""
    return ProviderError(text, transient=True)


def reported(error: Any, status: int | None, headers: Mapping[str, str]) -> ProviderError:
    """An error that the server describes: under its own status, or in a stream that began well."""
    fields = error if isinstance(error, dict) else {"message": error}
    code = str(fields.get("code"))
    status = status or (int(code) if code.isdecimal() and 400 <= int(code) < 600 else None)
    text = str(fields.get("message") or fields.get("detail") or error)
    if isinstance(fields.get("metadata"), dict) and (raw := fields["metadata"].get("raw")):
        text += f" ({raw})"  # OpenRouter's own message is only "Provider returned error"
    transient = status is None or status in _WORTH_RETRYING or status >= 500
    if code in ("insufficient_quota", "context_length_exceeded"):
        transient = False
    transient = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), transient)
    text = f"{f'HTTP {status}' if status else 'error'}: {one_line(text, 600)}"
    return ProviderError(text, transient, status, _told_to_wait(headers))


def backoff(failures: int) -> float:
    return min(8.0, 0.5 * 2.0 ** (failures - 1)) * random.uniform(0.5, 1)


def _told_to_wait(headers: Mapping[str, str]) -> float | None:
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        try:
            seconds = read()
        except (KeyError, ValueError):
            continue
        if math.isfinite(seconds):
            return max(0.0, seconds)
    return None
