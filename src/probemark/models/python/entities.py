from probemark.models.entities import read_entities

__all__ = ["read_entities"]
