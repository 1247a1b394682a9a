"""Everything that touches the machine: files, views, commands and the sandbox."""
