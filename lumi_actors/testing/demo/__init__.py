"""A sample project and a script for it, so that LUMI can be tried with no key."""
