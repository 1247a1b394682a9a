"""What is on disk: SQLite, blobs, the shadow Git repository and a project's own files."""
