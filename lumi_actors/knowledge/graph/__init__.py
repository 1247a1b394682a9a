"""The import graph of a project, and its architecture rules."""
