"""The project's ROADMAP.md."""
