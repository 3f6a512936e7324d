"""Why a model fails: weak slices, kinds of error, and gold labels that may be wrong."""
