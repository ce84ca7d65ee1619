"""Private. The pool, the model, and the caches that make a query cheap."""
