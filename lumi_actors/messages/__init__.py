"""The vocabulary that all actors share."""
