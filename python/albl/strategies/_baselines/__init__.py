"""Other people's strategies, to compare with."""
