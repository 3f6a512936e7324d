"""The built-in probes: one module holds a probe's card, marks, items, readings and metrics."""
