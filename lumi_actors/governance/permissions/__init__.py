"""Whether an edit, a command or a request may happen."""
