"""The user's programs that run at eight points of a task."""
