"""Fetching the embedded model by name, and converting it to a 4-bit GGUF file."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the weights' bfloat16)
import numpy as np
import platformdirs
from filelock import FileLock
from huggingface_hub import snapshot_download
from safetensors import safe_open
from tqdm import tqdm

from reefsynth.files import replacing
from reefsynth_library.errors import ReefsynthError

REPOSITORY = "HuggingFaceTB/SmolLM3-3B"


def cache_folder() -> Path:
    return Path(os.environ.get("REEFSYNTH_CACHE") or platformdirs.user_cache_path("reefsynth"))


def fetch(say: Callable[[str], None]) -> Path:
    """The model's file, downloaded (6.2 GB) and converted (1.9 GB) if this is the first call on this machine."""
    path = cache_folder() / "SmolLM3-3B-Q4_0.gguf"
    if path.is_file():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.is_file():
            say(f"Fetching the embedded model, {REPOSITORY}: 6.2 GB, once on this machine.")
            with replacing(path) as scratch:
                convert(_download(), scratch)
    return path


def _download() -> Path:
    try:
        return Path(snapshot_download(REPOSITORY, allow_patterns=["config.json", "tokenizer.json", "*.safetensors"]))
    except Exception as error:  # the hub raises its own errors, and those of whichever HTTP client it uses
        raise ReefsynthError(
            f"cannot download {REPOSITORY} ({type(error).__name__}); check the connection and 9 GB of free disk, "
            f"or run `reefsynth fetch-model` elsewhere and copy its file into {cache_folder()}"
        ) from error


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    writer = gguf.GGUFWriter(target, "smollm3")
    _describe(writer, config)
    _add_vocabulary(writer, json.loads((source / "tokenizer.json").read_text(encoding="utf-8")), config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    files = [safe_open(file, "numpy") for file in sorted(source.glob("*.safetensors"))]
    tensors = [(file, name) for file in files for name in file.keys()]  # noqa: SIM118 (not a dict)
    for file, name in tqdm(tensors, "Converting the model", leave=False, disable=None):
        weights = file.get_tensor(name).astype(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs of a head's rows; the checkpoint rotates its two halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kinds = gguf.GGMLQuantizationType
        kind = kinds.F32 if weights.ndim == 1 else kinds.Q8_0 if "embed" in name else kinds.Q4_0
        writer.add_tensor(names[name.removesuffix(".weight")] + ".weight", gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name(REPOSITORY)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    added = sorted(tokenizer["added_tokens"], key=lambda token: token["id"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get) + [token["content"] for token in added])
    writer.add_token_types([gguf.TokenType.NORMAL] * len(vocabulary) + [gguf.TokenType.CONTROL] * len(added))
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
