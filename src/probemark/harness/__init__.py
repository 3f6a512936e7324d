"""The Python API, the config, and the pipeline that the command line shares with them."""
