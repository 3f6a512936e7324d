"""The config: its keys, the tests that it selects, and where the model and the data come from."""
