"""For each language: what a file imports, and which files of the project that means."""
