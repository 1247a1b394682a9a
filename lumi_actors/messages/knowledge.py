"""Requests to the knowledge actor about facts, notes and Git history."""

from lumi_actors.messages.request import Request, T


class ToKnowledge(Request[T], frozen=True):
    to = "knowledge"
    wakes = True
