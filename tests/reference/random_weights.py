"""Checkpoints of random weights for DeepSeek-OCR."""

import safetensors.torch
import torch


def write_random_checkpoint(folder, shapes):
    """Every parameter is random, at a scale that lets each one matter."""
    generator = torch.Generator().manual_seed(1)
    tensors = {}
    for name, shape in shapes.items():
        values = torch.randn(shape, generator=generator)
        if "embed_tokens" in name or "newline" in name or "seperator" in name:
            pass
        elif len(shape) == 1:
            values = 0.2 * values + name.endswith(".weight")
        elif "pos" in name:
            values *= 0.3
        else:
            values /= values[0].numel() ** 0.5
        tensors[name] = values.bfloat16()
    safetensors.torch.save_file(tensors, folder / "model-00001-of-000001.safetensors")
