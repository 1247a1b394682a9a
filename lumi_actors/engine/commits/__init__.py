"""Turning what a task has landed in the workspace into commits."""
