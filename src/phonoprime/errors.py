import difflib
from collections.abc import Collection


class PhonoprimeError(Exception):
    """A problem that the user can fix. The message names the place, the cause and the remedy."""


class RestartNeededError(PhonoprimeError):
    """The run has noted how to avoid this, and will go on when it is started again."""


def unknown_name(kind: str, name: str, choices: Collection[str]) -> PhonoprimeError:
    nearest = difflib.get_close_matches(name, choices, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return PhonoprimeError(f"unknown {kind} '{name}'.{hint} Choose from: {', '.join(choices)}.")
