"""The real folders in which lanes and checks run commands."""
