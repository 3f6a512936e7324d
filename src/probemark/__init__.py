"""Find where a language model fails, for whom, and how sure we are."""
