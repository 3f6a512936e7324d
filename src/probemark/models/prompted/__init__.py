"""A text generator as the NER model."""
