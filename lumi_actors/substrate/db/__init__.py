"""The workspace's SQLite database, with a module for each group of tables."""
