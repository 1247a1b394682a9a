"""Commands and terminal rendering; the only place that wires the actors together."""
