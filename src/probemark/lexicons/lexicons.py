"""The dictionaries of one run."""


class Lexicons:
    """The built-in dictionaries, with one harness's custom data laid over them."""
