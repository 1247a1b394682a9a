"""Git: runs of it that nothing of the user's affects, and commits in the user's repository."""
