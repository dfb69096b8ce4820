"""The errors that users are meant to read."""


class ReefsynthError(Exception):
    """A failure whose message is one line: the cause and, where there is one, the fix."""


class SceneError(ReefsynthError):
    """A program asks for something that cannot be built."""
