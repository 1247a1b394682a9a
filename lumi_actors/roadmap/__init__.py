"""The project's ROADMAP.md.

Most modules read, judge or change its text. The actors call these:

- the coordinator: `file`, `gates`, `offering` and `swarm_patches`;
- a lane: `for_lanes`;
- the knowledge actor: `requests`.
"""
