"""The user's own Python code as the model."""
