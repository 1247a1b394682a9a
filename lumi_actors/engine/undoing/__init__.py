"""Taking back what a task, or one of its lanes, has done."""
