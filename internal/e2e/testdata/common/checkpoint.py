"""A program that checkpoints. Argument N is the action of attempt N: wait, fail or finish.

With wait, it saves a checkpoint on the signal CHECKPOINT_SIGNAL (default USR1). The ranks
of node 0 save immediately, and the others block while the file "slow-disk" exists.
"""

import os
import signal
import subprocess
import sys
import time

attempt, rank = int(os.environ["RESTART_COUNT"]), os.environ.get("RANK", os.environ["NODE_RANK"])


def log_event(event):
    os.write(1, f"attempt {attempt}: rank {rank} {event}\n".encode())


def save_checkpoint(*_):
    log_event("received the signal")
    while os.environ["NODE_RANK"] != "0" and os.path.exists("slow-disk"):
        time.sleep(0.1)
    log_event("has saved" if loader.poll() is None else "has a terminated data loader")
    loader.kill()
    sys.exit(0)


action = sys.argv[1 + attempt]
if action == "finish":
    log_event("finishes")
    sys.exit(0)
if action == "fail" and rank == "1":
    log_event("fails")
    sys.exit(1)
loader = subprocess.Popen(["sleep", "infinity"])
if action == "wait":
    signal.signal(signal.Signals["SIG" + os.environ.get("CHECKPOINT_SIGNAL", "USR1")], save_checkpoint)
    log_event("is ready")
while True:
    time.sleep(0.1)
