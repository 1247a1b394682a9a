"""The errors that a person can be told of in one line."""

import apsw
import msgspec

from lumi_actors.messages.errors import UNAVAILABLE, LumiError
from lumi_actors.messages.places import data_home
from lumi_actors.messages.text import one_line, printable

FAILURES = (LumiError, apsw.Error, msgspec.MsgspecError, OSError)


def described(error: Exception) -> str:
    text = str(error)
    if isinstance(error, OSError):
        text = f"{error.filename or data_home()}: {error.strerror}"
    elif isinstance(error, apsw.Error | msgspec.MsgspecError):
        text = f"{UNAVAILABLE}: the database under {data_home()} cannot be used: {error}"
    return printable(one_line(text, 2000))
