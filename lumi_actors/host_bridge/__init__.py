"""Everything that touches the machine: files, views and commands."""
