"""Errors, named for who must act on them. They keep their type from one process to the next."""


class LumiError(Exception):
    """Its text says what happened and what to do next."""


class BadUsage(LumiError):
    """The user must correct an option or a file. Nothing has changed."""


class Refused(LumiError):
    """A tool call did not happen. The model is told why, and goes on."""


class Waiting(LumiError):
    """A person must answer, and none is at the terminal."""


class Failed(LumiError):
    """The lane, or the task, cannot go on. Its work is kept."""


BY_NAME: dict[str, type[LumiError]] = {
    error.__name__: error for error in (BadUsage, Refused, Waiting, Failed)
}
