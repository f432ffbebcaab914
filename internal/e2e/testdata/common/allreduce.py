#!/usr/bin/env python3
"""Stub training script: join a gloo group and all-reduce rank + 1.

Each rank prints one JSON line: host, rank, local_rank, world_size, sum, argv.
In a complete group of N ranks, every line has world_size N and sum N(N+1)/2.
Any arguments are accepted and echoed, so never pass a real secret.

Ranks come from RANK, LOCAL_RANK and WORLD_SIZE (torchrun, accelerate,
deepspeed), or else from Slurm's task variables (plain srun). MASTER_ADDR and
MASTER_PORT have no fallback: a job that omits them should fail.
ALLREDUCE_TIMEOUT is the rendezvous timeout, in seconds (default 300).
"""

import json
import os
import socket
import sys
from datetime import timedelta

import torch
import torch.distributed as dist


def read_rank_variables():
    """Return (rank, local_rank, world_size), all from the same source."""
    if "RANK" in os.environ:
        names = ("RANK", "LOCAL_RANK", "WORLD_SIZE")
    else:
        names = ("SLURM_PROCID", "SLURM_LOCALID", "SLURM_NTASKS")
    missing = [name for name in names if name not in os.environ]
    if missing:
        sys.exit("allreduce.py: not set: " + ", ".join(missing))
    return [int(os.environ[name]) for name in names]


def check_gpu(local_rank):
    """Exit if local_rank is outside CUDA_VISIBLE_DEVICES, like torch.cuda.set_device."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible and local_rank >= len(visible.split(",")):
        sys.exit(f"allreduce.py: no GPU for local rank {local_rank} among {visible}")


def main():
    rank, local_rank, world_size = read_rank_variables()
    check_gpu(local_rank)
    timeout = timedelta(seconds=int(os.environ.get("ALLREDUCE_TIMEOUT", "300")))
    dist.init_process_group("gloo", rank=rank, world_size=world_size, timeout=timeout)
    total = torch.tensor([rank + 1])
    dist.all_reduce(total)
    record = {
        "host": socket.gethostname(),
        "rank": rank,
        "local_rank": local_rank,
        "world_size": world_size,
        "sum": int(total.item()),
        "argv": sys.argv[1:],
    }
    # One write per line keeps ranks that share a pipe from interleaving.
    os.write(1, (json.dumps(record) + "\n").encode())
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
