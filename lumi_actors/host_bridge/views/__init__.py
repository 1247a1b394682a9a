"""What the root agent, a lane or a check sees, and the actor that owns each view."""
