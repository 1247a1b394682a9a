"""The tests that a source file declares, with one module for each language."""
