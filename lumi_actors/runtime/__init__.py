"""Processes and messaging: the supervisor, the mailbox and the actor base."""
