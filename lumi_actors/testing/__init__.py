"""The scripted model, the demo, and the pytest fixture for users' own jobs and hooks."""
