"""What lanes install: kept apart from the person's folders, and passed on to checks and lanes."""
