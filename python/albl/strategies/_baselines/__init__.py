"""Other people's strategies, to compare with. Each uses only what a user's own strategy gets."""
