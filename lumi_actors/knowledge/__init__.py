"""What is known of a project: facts, notes, its code graph and its roadmap."""
