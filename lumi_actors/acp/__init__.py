"""`serve`: LUMI as an agent of the Agent Client Protocol."""
