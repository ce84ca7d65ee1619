"""The pool: the rows as they were given, and their numeric features."""
