"""The two kinds of failure that are not faults in the code."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An input or setting that the user must correct. The message says which, and how."""


class NotAvailable(Exception):
    """An analysis or panel that these data do not allow. The message gives the reason."""


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Name the subject, such as a sample, in any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error
