#!/usr/bin/env python3
"""Stub of DeepSpeed's launcher with --no_ssh. It accepts only documented flags, and starts this node's ranks."""

import argparse
import os
import re
import subprocess
import sys

parser = argparse.ArgumentParser()
for flag in ("--num_nodes", "--num_gpus", "--node_rank", "--master_port"):
    parser.add_argument(flag, type=int, required=True)
for flag in ("--hostfile", "--master_addr"):
    parser.add_argument(flag, required=True)
for flag in ("--no_ssh", "--no_local_rank"):
    parser.add_argument(flag, action="store_true", required=True)
parser.add_argument("--no_python", action="store_true")
parser.add_argument("script")
parser.add_argument("arguments", nargs=argparse.REMAINDER)
options = parser.parse_args()

assert os.path.isfile(options.hostfile), "--hostfile does not exist, so DeepSpeed would use only this node"
with open(options.hostfile) as lines:
    slots = dict(re.fullmatch(r"(\S+) slots=(\d+)\n", line).groups() for line in lines)
assert list(slots.values()) == [str(options.num_gpus)] * options.num_nodes, slots
assert 0 <= options.node_rank < options.num_nodes


def start_rank(local_rank):
    variables = dict(
        MASTER_ADDR=options.master_addr,
        MASTER_PORT=options.master_port,
        WORLD_SIZE=options.num_nodes * options.num_gpus,
        RANK=options.node_rank * options.num_gpus + local_rank,
        LOCAL_RANK=local_rank,
    )
    env = os.environ | {name: str(value) for name, value in variables.items()}
    interpreter = [] if options.no_python else [sys.executable, "-u"]
    return subprocess.Popen([*interpreter, options.script, *options.arguments], env=env)


ranks = [start_rank(local_rank) for local_rank in range(options.num_gpus)]
sys.exit(any([rank.wait() for rank in ranks]))
