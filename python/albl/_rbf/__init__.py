"""The algebra of the RBF kernel, which models, scanners and strategies share."""
