"""The kernel's own means of restricting and watching a process, which need no privilege."""
