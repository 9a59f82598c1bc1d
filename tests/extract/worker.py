"""A process that fills a miniature store: `python -m tests.extract.worker PROFILE LOG MODE`."""

import os
import signal
import sys
import time
from pathlib import Path

from tests.miniature import HashEncoder, fill_store


class Worker(HashEncoder):
    """Logs what it embeds. In its third batch it may die; in its first it may await a peer."""

    def __init__(self, log, mode):
        super().__init__()
        self.log, self.mode, self.batches = log, mode, 0

    def _embed(self, contents):
        self.batches += 1
        if self.mode == "die" and self.batches == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        vectors = super()._embed(contents)
        self.log.write_text("\n".join(self.seen))
        while self.mode == "meet" and len(list(self.log.parent.glob("*.log"))) < 2:
            time.sleep(0.01)
        return vectors


if __name__ == "__main__":
    fill_store(sys.argv[1], Worker(Path(sys.argv[2]), sys.argv[3]))
