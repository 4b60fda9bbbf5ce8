"""Writes tests/fixtures/deepseek: a tiny model of random weights, and what the reference makes of it.

usage: make_deepseek_fixture.py PUBLISHED, a folder with tokenizer.json and tensor_shapes.json
"""

import json
import pathlib
import re
import sys

import peft
import safetensors.torch
import tokenizers
import torch
from random_weights import write_random_checkpoint

sys.path.append(str(pathlib.Path(__file__).parents[2] / "tools"))
from paper import deepseek  # noqa: E402

OUT = pathlib.Path(__file__).parents[1] / "fixtures/deepseek"
QUERY = "Which valve was shut?"
LABELS = [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]
TEXTS = [
    "The valve was shut, then the other valves.",
    "  two  spaces\n\n\ttab \r\n0101001",
    "héllo 你好 🙂 .name<image>a<image",
    "aaaaaaa thethethe",
]
CONFIG = {
    "model_type": "deepseek_vl_v2",
    "vision_config": {
        "width": {
            "clip-l-14-224": {"heads": 2, "layers": 2, "width": 16},
            "sam_vit_b": {
                "downsample_channels": [12, 16],
                "global_attn_indexes": [2],
                "heads": 2,
                "layers": 3,
                "width": 8,
            },
        }
    },
    "bos_token_id": 0,
    "eos_token_id": 1,
    "first_k_dense_replace": 1,
    "hidden_size": 32,
    "intermediate_size": 40,
    "moe_intermediate_size": 12,
    "n_routed_experts": 5,
    "n_shared_experts": 2,
    "num_attention_heads": 2,
    "num_experts_per_tok": 3,
    "num_hidden_layers": 3,
    "vocab_size": 340,
}
SIZES = {
    "sam_model": {768: 8, 2304: 24, 3072: 32, 256: 6, 512: 12, 1024: 16},
    "vision_model": {1024: 16, 3072: 48, 4096: 64},
    "": {1280: 32, 2048: 32, 6848: 40, 896: 12, 1792: 24, 64: 5, 129280: 340},
}


def tiny_shapes(published):
    shapes = {}
    for name, shape in published.items():
        index = [int(number) for number in re.findall(r"(?:layers|blocks|experts)\.(\d+)", name)]
        if any(
            i >= most for i, most in zip(index, [2 if "vision" in name else 3, 5], strict=False)
        ):
            continue
        sizes = next(sizes for part, sizes in SIZES.items() if part in name)
        shapes[name] = [shape[0], 4] if "rel_pos" in name else [sizes.get(n, n) for n in shape]
    return shapes


def write_tokenizer(published):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = tokenizers.Tokenizer.from_file(str(published)).pre_tokenizer
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=330,
        special_tokens=["<begin>", "<end>", "<image>"],
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet(),
    )
    tokenizer.train_from_iterator([*TEXTS, deepseek.AFTER_QUERY], trainer)
    tokenizer.save(str(OUT / "tokenizer.json"), pretty=False)


def pattern(side):
    y, x, channel = torch.meshgrid(
        torch.arange(side), torch.arange(side), torch.arange(3), indexing="ij"
    )
    return ((7 * x + 13 * y + 29 * channel + x * y // 50) % 256).byte()


def write_adapter():
    targets = r"model\.layers\.\d+\.self_attn\.[qkvo]_proj"
    config = peft.LoraConfig(r=2, lora_alpha=4, target_modules=targets, init_lora_weights=False)
    torch.manual_seed(2)
    adapted = peft.get_peft_model(deepseek.Reference(OUT), config)
    adapted.save_pretrained(OUT / "adapter")
    (OUT / "adapter/README.md").unlink()
    base = 0
    for bits in (
        adapted.tensors["model.layers.0.self_attn.q_proj.weight"][0].bfloat16().view(torch.uint16)
    ):
        base = (base * 1000003 + int(bits)) % 2**64
    prompt = {
        "before_query": deepseek.BEFORE_QUERY,
        "after_query": deepseek.AFTER_QUERY,
        "before_mark": "\n",
        "after_mark": ":",
    }
    record = {"prompt": prompt, "base": f"{base:016x}", "prior": [0, 1, 0, 0]}
    (OUT / "adapter/ocrmem.json").write_text(json.dumps(record) + "\n")


def main():
    published = pathlib.Path(sys.argv[1])
    OUT.mkdir(parents=True, exist_ok=True)
    (OUT / "config.json").write_text(json.dumps(CONFIG) + "\n")
    write_tokenizer(published / "tokenizer.json")
    shapes = json.loads((published / "tensor_shapes.json").read_text())
    write_random_checkpoint(OUT, tiny_shapes(shapes))
    write_adapter()

    model = deepseek.Reference(OUT)
    pages = [pattern(512), pattern(1024)]
    expected = {
        "tokens": {text: model.ids(text) for text in TEXTS},
        "transcript": model.transcribe(pages[0], 8),
        "untuned": [model.judge(page, QUERY, 3).tolist() for page in pages],
    }
    model.adapt(OUT / "adapter")
    logits = torch.stack([model.judge(page, QUERY, 3) for page in pages])
    loss = (
        torch.nn.functional.binary_cross_entropy_with_logits(
            logits, torch.tensor(LABELS), pos_weight=torch.tensor(2.0), reduction="sum"
        )
        / 2
    )
    loss.backward()
    expected |= {"tuned": logits.tolist(), "loss": loss.item()}
    (OUT / "expected.json").write_text(json.dumps(expected) + "\n")
    gradients = {
        k.replace(".default", ""): p.grad
        for k, p in model.peft.named_parameters()
        if p.requires_grad
    }
    safetensors.torch.save_file(gradients, OUT / "gradients.safetensors")


if __name__ == "__main__":
    main()
