"""A child that ends Prefect's temporary server when their parent dies, which by kill -9 would leave it running."""

import sys
import threading
from contextlib import suppress

import psutil

SERVER = "prefect.server.api.server:create_app"


def main() -> None:
    parent = psutil.Process().parent()
    siblings: list[psutil.Process] = []
    (pipe := threading.Thread(target=sys.stdin.read)).start()  # it ends when the parent does
    while parent and not siblings and pipe.is_alive():
        pipe.join(0.2)
        with suppress(psutil.Error):
            siblings = [each for each in parent.children() if SERVER in each.cmdline()]
    pipe.join()
    for sibling in siblings:
        with suppress(psutil.Error):
            sibling.kill()


if __name__ == "__main__":
    main()
