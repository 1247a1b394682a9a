"""Keeping what the ignore file protects from the model, although commands can read it."""
