"""A child that ends Prefect's temporary server when their parent dies, which by kill -9 would leave it running."""

import sys
import threading
from contextlib import suppress

import psutil

SERVER = "prefect.server.api.server:create_app"


def main() -> None:
    orphaned, parent, siblings = threading.Event(), psutil.Process().parent(), []
    threading.Thread(target=lambda: (sys.stdin.read(), orphaned.set()), daemon=True).start()
    while parent and not siblings and not orphaned.wait(0.2):
        with suppress(psutil.Error):
            siblings = [each for each in parent.children() if SERVER in each.cmdline()]
    orphaned.wait()
    for sibling in siblings:
        with suppress(psutil.Error):
            sibling.kill()


if __name__ == "__main__":
    main()
