"""The saved run: schema, reading, writing and comparison."""
