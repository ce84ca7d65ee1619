"""Finding the lowest-scoring rows of each segment exactly, and merging the results."""
