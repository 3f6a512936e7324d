from probemark.text.scripts import word_spans as word_spans
