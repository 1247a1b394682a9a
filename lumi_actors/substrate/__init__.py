"""What is stored: SQLite and the shadow Git repository."""
