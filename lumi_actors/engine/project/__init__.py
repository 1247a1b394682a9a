"""What LUMI knows of a project: its facts, its structure and its roadmap."""
