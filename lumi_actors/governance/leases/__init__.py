"""Who holds which paths and names, and who waits for whom."""
