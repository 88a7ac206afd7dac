"""Errors whose message is all a user needs."""

from __future__ import annotations  # the robot runs this file on Python 3.8

from collections.abc import Iterable
from difflib import get_close_matches


class FaithError(Exception):
    """A refusal that the command line prints without a traceback."""


class FaithWarning(UserWarning):
    """A result that is true, and not what the user hoped for."""


class NonFiniteError(FaithError):
    """A NaN or an infinity, with its source named."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error about the unknown `word`; empty if nothing is close."""
    matches = get_close_matches(word, [choice for choice in choices if choice != word], n=1)
    return f" Did you mean '{matches[0]}'?" if matches else ""
