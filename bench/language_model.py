"""SmolLM2-135M in the forms that each engine takes."""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path

from process import call

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
GGUF_NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{part}_proj": f"attn_{part}" for part in "qkv"},
    **{f"mlp.{part}_proj": f"ffn_{part}" for part in ("gate", "up", "down")},
}


def onnx_file(models: Path, precision: str) -> Path:
    """As onnxruntime-genai exports it, in fp32 or int4."""
    folder = models / precision
    if not folder.exists():
        models.mkdir(parents=True, exist_ok=True)
        # Renamed into place when complete, so that an interrupted export is never taken for a model.
        with tempfile.TemporaryDirectory(dir=models, prefix=".export-") as scratch:
            builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-m", REPOSITORY, "-e", "cpu"]
            call([*builder, "-p", precision, "-o", precision, "--extra_options", "hf_token=false"], cwd=Path(scratch))
            Path(scratch, precision).rename(folder)
    return folder / "model.onnx"


def gguf_file(models: Path, kind: str) -> Path:
    """With every matrix in Q4_0 or Q8_0, and no vocabulary."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    path = models / f"{kind}.gguf"
    if path.exists():
        return path
    config = json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_bytes())
    head = config["hidden_size"] // config["num_attention_heads"]
    partial = path.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    levels = gguf.GGMLQuantizationType[kind]
    for name, tensor in load_file(hf_hub_download(REPOSITORY, "model.safetensors")).items():
        weights = tensor.float().numpy()
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and the model a head's halves.
            weights = weights.reshape(-1, 2, head // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        for old, new in GGUF_NAMES.items():
            name = name.replace(old, new)
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, levels), raw_dtype=levels)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return partial.rename(path)
