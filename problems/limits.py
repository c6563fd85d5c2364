"""The largest inputs that are accepted. Each is checked before anything of that size is made."""

from bayescheck.problems.errors import InputError

ROWS = 2_000_000
WEIGHTS = 2_000
DESIGN_ENTRIES = 50_000_000
KERNEL_ROWS = 20_000
GP_ROWS = 2_000
QUERIES = 100_000
DRAWS = 1_000_000
STORED_VALUES = 50_000_000
CHAINS = 64
SIMULATIONS = 100_000


def within(what: str, count: int, limit: int, remedy: str) -> None:
    """Refuse a `count` of `what` that is past `limit`."""
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}. {remedy}")


def design(rows: int, weights: int) -> None:
    """Refuse a design matrix that is too large to sample from."""
    within("rows", rows, ROWS, "Use a sample of the rows.")
    within("weights", weights, WEIGHTS, "Use a lower degree or fewer basis functions.")
    within("entries of Φ", rows * weights, DESIGN_ENTRIES, "Use fewer rows or fewer weights.")
