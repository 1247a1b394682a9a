"""Edits as pure functions of text."""
