"""Rank 3 fails, and the others wait until they are killed."""

import os
import signal
import sys

if os.environ["RANK"] == "3":
    sys.exit("rank 3 fails")
signal.pause()
