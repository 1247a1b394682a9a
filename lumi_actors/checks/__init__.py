"""What a run of a check shows, and whether a change has weakened the check."""
