"""The merge gate: the only way from a lane's view into the workspace, or onto a branch."""
