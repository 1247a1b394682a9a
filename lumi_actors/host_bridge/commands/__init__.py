"""Starting a view's commands, and keeping those that run in the background."""
