"""A commit's message, from a lane's task and its summary. No I/O happens here."""

import re

from lumi_actors.messages.text import plain

_SUBJECT_LENGTH = 72
_TELLING_WORDS = 3  # "Fix it" and "Task 4" say too little to be a subject
_FALLBACK_SUBJECT = "Apply a lane's changes"

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FENCED_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.DOTALL | re.MULTILINE)
_BLOCK_END = re.compile(r"\n\s*\n|\n(?= *(?:#+|[-*+>]|\d+[.)]) )")
_HEADING = re.compile(r"^( *#+ .*)$", re.MULTILINE)
_BLOCK_MARK = re.compile(r"^(?:(?:#+|[-*+>]|\d+[.)]|\[[ x]\]) +)+")
_LINK = re.compile(r"!?\[([^\]]*)\]\([^)]*\)")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|~~)(?=\w)(.+?)(?<=[^\s*/])\1(?![\w*])")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?: |$)|。")
_SUBJECT_SOURCE_LENGTH = 4000  # a prompt can have megabytes


def commit_message(task: str, summary: str) -> str:
    body = _without_controls(summary).strip()
    subject = cut_subject(_best_sentence(_without_controls(task), body))
    if not body or body.rstrip(".") == subject:
        return f"{subject}\n"
    return f"{subject}\n\n{body}\n"


def _best_sentence(task: str, summary: str) -> str:
    """The task's, unless it is too short to say much or too long to fit, and the summary's not."""
    candidates = [_first_sentence(task), _first_sentence(summary)]
    telling = [sentence for sentence in candidates if _is_telling(sentence)]
    whole = [sentence for sentence in telling if len(sentence) <= _SUBJECT_LENGTH]
    worded = [sentence for sentence in candidates if sentence]
    return (whole or telling or worded or [_FALLBACK_SUBJECT])[0]


def _is_telling(sentence: str) -> bool:
    is_long = len(sentence) > _SUBJECT_LENGTH // 3  # not every language has spaces
    return is_long or len(sentence.split()) >= _TELLING_WORDS


def _first_sentence(text: str) -> str:
    prose = _FENCED_CODE.sub("", text[:_SUBJECT_SOURCE_LENGTH])
    for block in _BLOCK_END.split(_HEADING.sub(r"\1\n", prose)):
        line = _without_markdown(" ".join(block.split()))
        sentence = _SENTENCE_END.split(line, maxsplit=1)[0].strip(" :")
        is_label = block.lstrip().startswith("#") and len(sentence.split()) == 1  # "## Summary"
        if re.search(r"\w", sentence) and not is_label:
            return sentence
    return ""


def _without_markdown(line: str) -> str:
    line = _BLOCK_MARK.sub("", line)
    line = _LINK.sub(r"\1", line)
    line = _EMPHASIS.sub(r"\2", line)
    return line.replace("`", "")


def cut_subject(sentence: str) -> str:
    if len(sentence) <= _SUBJECT_LENGTH:
        return sentence
    whole_words = sentence[: _SUBJECT_LENGTH + 1].rpartition(" ")[0]
    return whole_words.rstrip(",;:") or sentence[:_SUBJECT_LENGTH]


def _without_controls(text: str) -> str:
    lines = plain(text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", lines))
