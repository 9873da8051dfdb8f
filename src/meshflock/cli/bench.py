"""The command that times the product."""


def bench() -> None:
    """Time each feature through each interface."""
