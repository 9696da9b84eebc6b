"""Strike a worker in the middle of a job, as it opens the metrics of a video with a telling name.

For `crash.*` it always dies. For `stall.*` the first worker writes its process number to the
file `stalled` beside the result folder, and waits to be killed.
"""

import os
import signal
import sys
import time
from pathlib import Path


def strike(event, arguments):
    if event != "open" or not str(arguments[0]).endswith("metrics.csv"):
        return
    folder = Path(arguments[0]).parent
    note = folder.with_name("stalled")
    if folder.stem == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if folder.stem == "stall" and not note.exists():
        note.write_text(str(os.getpid()))
        time.sleep(300)


sys.addaudithook(strike)
