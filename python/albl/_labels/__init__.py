"""Labels, and which rows are still open to a question."""
