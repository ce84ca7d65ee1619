"""What a learner knows, and how a step that fails is undone."""
