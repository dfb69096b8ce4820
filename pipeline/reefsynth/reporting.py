"""How a build tells its caller what it is doing."""

import logging


class Reporter:
    """Logs. The command line has one that draws."""

    def say(self, message: str) -> None:
        logging.getLogger("reefsynth").info(message)

    def begin(self, images: int, reused: int) -> None:
        self.say(f"Rendering {images - reused:,} images; {reused:,} are done already.")

    def advance(self, images: int) -> None:
        """Called from worker threads as images are finished."""
