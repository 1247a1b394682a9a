"""A scripted model and a sample project, so that LUMI can be tried with no key."""
