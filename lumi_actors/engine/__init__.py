"""A session and its runs, and all else that a front end can do to a workspace's tasks."""
