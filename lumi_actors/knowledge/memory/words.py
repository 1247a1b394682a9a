"""The words of a prompt or a query that are worth searching for. No I/O happens here."""

import re

from lumi_actors.messages.markup import paths_in

MAX_WORDS = 200
MAX_CHARACTERS = 4000
# Those that nearly any request or result has, so that they would match everything.
_COMMON = """
    about add added after again all also and any are asked been before but can change changed check
    code could create did does done each file files fix fixed for from get had has have how into its
    just let lib like look made make more need new not now off once one only other our out please
    project run same see should some src still task tests than that the their them then there these
    they this those too try update use used user using want was were what when where which while who
    why will with without work would write you your
"""
_SKIPPED = frozenset(_COMMON.split())


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\W_]+", text[:MAX_CHARACTERS].lower())))[:MAX_WORDS]


def path_words(text: str) -> set[str]:
    """Those that might name a file, also from inside Markdown's stars and brackets."""
    return {form for word in paths_in(text) for form in (word, word.strip("*[]")) if form}


def telling_words(text: str) -> list[str]:
    return [word for word in words_of(text) if len(word) > 2 and word not in _SKIPPED]
