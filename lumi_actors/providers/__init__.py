"""Model providers and their wire protocols."""
