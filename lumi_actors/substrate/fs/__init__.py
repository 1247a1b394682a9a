"""Files on disk: the project's, and LUMI's own."""
