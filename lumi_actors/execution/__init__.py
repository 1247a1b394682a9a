"""Running a command under a policy: what it may write, what is hidden, and the network."""
