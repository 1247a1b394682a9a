"""Facts and notes that outlast a task."""
