"""Between a lane's view and its target: proposing, landing, and moving the base."""
