"""LLM probes: items, answer readers and metrics."""
