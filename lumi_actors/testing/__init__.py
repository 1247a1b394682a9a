"""A scripted model behind a real HTTP server, for LUMI's tests, its demo, and your own tests."""
