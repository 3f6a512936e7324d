"""The Python API: thin fronts over the pipeline."""
