"""Tables as people keep them: reading, writing, column kinds and features. Internal."""
