"""spaCy pipelines as NER models."""
