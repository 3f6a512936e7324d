"""From a run's failures to a better model."""
