"""Pool-based active learning that blends strategies with a bandit."""

__version__ = "0.1.0"
