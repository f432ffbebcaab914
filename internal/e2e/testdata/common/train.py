"""The program of the job in special_characters.cue: allreduce.py, after checking the environment."""

import os
from contextlib import suppress
from pathlib import Path

import allreduce

secret = Path(__file__).with_name("secret.txt").read_text()
assert os.environ["API_TOKEN"] == secret, "API_TOKEN differs from secret.txt"
assert os.environ["SPECIAL_CHARACTERS"] == "it's \"$$\" $(API_TOKEN) $HOME\n*", "SPECIAL_CHARACTERS was modified"
for cmdline in Path("/proc").glob("[0-9]*/cmdline"):
    with suppress(OSError):  # the process has exited
        assert secret.encode() not in cmdline.read_bytes(), "the secret is on a command line"

allreduce.main()
