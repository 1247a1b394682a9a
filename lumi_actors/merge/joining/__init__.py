"""Merging three outlines of a file, where Git's merge of their lines gave up."""
