"""The sealed record of each attempt at a swarm."""
