"""Who may change what: permits, leases and the merge gate."""
