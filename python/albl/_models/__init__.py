"""Trainers, and the fitted models that they make."""
