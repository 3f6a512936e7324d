from probemark.tasks.ner.base import is_scored as is_scored
