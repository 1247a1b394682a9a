"""What lanes claim to have found, and how far it can be trusted."""
