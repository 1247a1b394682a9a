"""A tiny shop. Prices are in cents."""


def subtotal(prices: list[int]) -> int:
    return sum(prices)


def total(prices: list[int]) -> int:
    return subtotal(prices)


def label(cents: int) -> str:
    return f"${cents / 100}"
