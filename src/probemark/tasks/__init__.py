"""The kinds of model that can be tested, each with its tests."""
