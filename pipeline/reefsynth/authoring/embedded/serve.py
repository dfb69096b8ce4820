"""The child process that holds llama.cpp's server. It runs until its standard input closes."""

import json
import os
import sys

import xllamacpp

from reefsynth.children import private_stdout

CONTEXT_TOKENS = 8192


def main() -> None:
    pipe = private_stdout()
    order = json.loads(sys.stdin.readline())  # the key comes this way, so that no process list shows it
    params = xllamacpp.CommonParams()
    params.model.path = order["model"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [order["key"]]
    params.ui = False
    params.slot_save_path = order["slots"] + os.sep
    params.n_ctx, params.n_parallel, params.cache_ram_mib = CONTEXT_TOKENS, 1, 0
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = order["threads"]
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED  # slower on a CPU
    server = xllamacpp.Server(params)
    pipe.write(f"{server.listening_address}\n".encode())
    pipe.flush()
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
