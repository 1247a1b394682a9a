"""Signs in a command's output that it ran into the sandbox."""

from lumi_actors.messages.host import Output

_READ_ONLY = ("read-only file system", "erofs")
_DENIED = (*_READ_ONLY, "permission denied", "operation not permitted")


def met_a_read_only_folder(output: Output) -> bool:
    return _says_any(output, _READ_ONLY)


def was_denied(output: Output) -> bool:
    has_failed = output.state == "exited" and not output.passed
    return has_failed and _says_any(output, _DENIED)


def _says_any(output: Output, complaints: tuple[str, ...]) -> bool:
    text = output.text.lower()
    return any(complaint in text for complaint in complaints)
