"""The user's own folder: snapshots of it, checkpoints, and the one way to write to it."""
