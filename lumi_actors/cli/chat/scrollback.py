"""Writing the transcript above a prompt that stays on the screen."""

import contextlib
import io
import sys

from prompt_toolkit.application import Application


class Scrollback(io.StringIO):
    """Holds what is written until the prompt is next drawn, so that both appear at once.

    prompt_toolkit's `patch_stdout` leaves raw mode for each write, which would garble typing.
    """

    def __init__(self, application: Application[None]) -> None:
        super().__init__()
        self._application = application
        application.before_render += self._write_above_prompt

    def isatty(self) -> bool:
        return True

    def flush(self) -> None:
        if self._application.is_running:
            self._application.invalidate()
        else:
            self.write_out()

    def _write_above_prompt(self, _: object) -> None:
        if self.tell():
            self._application.renderer.erase()
            # Erasing turns it off, and each line of a paste would be sent as a message.
            self._application.output.enable_bracketed_paste()
            self._application.output.flush()
            self.write_out()

    def write_out(self) -> None:
        held = self.getvalue()
        self.seek(0)
        self.truncate()
        with contextlib.suppress(OSError):  # the terminal has hung up
            sys.stdout.buffer.write(held.encode(sys.stdout.encoding, "replace"))
            sys.stdout.buffer.flush()
