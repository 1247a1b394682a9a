"""Joining two changes to one file: the merge ladder."""
