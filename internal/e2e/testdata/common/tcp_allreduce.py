"""allreduce.py without PyTorch, which is slow to import: the ranks compute the sum over TCP sockets."""

import json
import os
import socket
import sys
import time


def print_record(rank, local_rank, world_size, total):
    """Print the JSON line that assert_group parses."""
    record = dict(host=socket.gethostname(), rank=rank, local_rank=local_rank, world_size=world_size, sum=total, argv=sys.argv[1:])
    os.write(1, (json.dumps(record) + "\n").encode())


def connect_with_retry(address):
    while True:
        try:
            return socket.create_connection(address).makefile("rw", buffering=1)
        except OSError:
            time.sleep(0.2)


def all_reduce(rank, world_size):
    port = int(os.environ["MASTER_PORT"])
    if rank > 0:
        master = connect_with_retry((os.environ["MASTER_ADDR"], port))
        print(rank + 1, file=master, flush=True)
        return int(master.readline()), [master]
    server = socket.create_server(("", port))
    workers = [server.accept()[0].makefile("rw") for _ in range(world_size - 1)]
    total = 1 + sum(int(worker.readline()) for worker in workers)
    for worker in workers:
        print(total, file=worker, flush=True)
    return total, workers


if __name__ == "__main__":
    rank, local_rank, world_size = (int(os.environ[name]) for name in ("RANK", "LOCAL_RANK", "WORLD_SIZE"))
    total, peers = all_reduce(rank, world_size)
    print_record(rank, local_rank, world_size, total)
    # Rank 0 exits last, because a PyTorchJob completes when its Master exits.
    for peer in peers if rank == 0 else []:
        peer.read()
