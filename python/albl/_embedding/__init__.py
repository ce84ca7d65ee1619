"""Vectors for texts and pictures, from pretrained models. Importing it imports no PyTorch."""
