"""A file as nested lists of items, which is all that a join needs to know of its language."""
