"""Building a lane's Git directory so that it behaves as the user's own does."""
