"""Wording that messages and printed results share."""


def counted(number: int, noun: str) -> str:
    """Such as "1 run" or "2,000 runs"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
