"""Answer readers. Each returns None rather than guess."""
