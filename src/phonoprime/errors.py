class PhonoprimeError(Exception):
    """A problem that the user can fix. The message names the place, the cause and the remedy."""
