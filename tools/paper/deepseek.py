"""DeepSeek-OCR assembled from `transformers` classes. The native one is checked against it."""

import json
import pathlib
import re
from typing import Any

import peft
import safetensors
import tokenizers
import torch
import transformers
from transformers.models.deepseek_ocr2 import configuration_deepseek_ocr2 as configs
from transformers.models.deepseek_ocr2 import modeling_deepseek_ocr2 as parts

Settings = dict[str, Any]
Tensors = dict[str, torch.Tensor]

BEFORE_QUERY = "\nQuery:\n"
AFTER_QUERY = "\nFor each numbered red box, write 1 if it helps to answer the query, else 0."

SAM_NAMES = [
    ("blocks", "layers"),
    (r"\.norm", ".layer_norm"),
    ("patch_embed.proj", "patch_embed.projection"),
    ("neck.0", "neck.conv1"),
    ("neck.1", "neck.layer_norm1"),
    ("neck.2", "neck.conv2"),
    ("neck.3", "neck.layer_norm2"),
    ("net_2", "proj.conv1"),
    ("net_3", "proj.conv2"),
]


def renamed(name: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def load_sam(tower: Settings, tensors: Tensors) -> torch.nn.Module:
    config = configs.DeepseekOcr2SamVisionConfig(
        hidden_size=tower["width"],
        num_hidden_layers=tower["layers"],
        num_attention_heads=tower["heads"],
        global_attn_indexes=tower["global_attn_indexes"],
        output_channels=tower["downsample_channels"][0] // 2,
        downsample_channels=tower["downsample_channels"],
        attn_implementation="sdpa",
    )
    with torch.device("meta"):
        sam = parts.DeepseekOcr2SamVisionEncoder(config)
    sam.load_state_dict({renamed(k, SAM_NAMES): v for k, v in tensors.items()}, assign=True)
    return sam


def load_clip(tower: Settings, tensors: Tensors) -> tuple[torch.nn.Module, torch.nn.Module]:
    config = transformers.CLIPVisionConfig(
        hidden_size=tower["width"],
        intermediate_size=4 * tower["width"],
        num_hidden_layers=tower["layers"],
        num_attention_heads=tower["heads"],
        attn_implementation="sdpa",
    )
    with torch.device("meta"):
        clip = transformers.CLIPVisionModel(config)
    layers: Tensors = {}
    for name, tensor in under("transformer.", tensors).items():
        if "qkv_proj" in name:
            thirds = zip("qkv", tensor.chunk(3), strict=True)
            layers |= {name.replace("qkv", letter): third for letter, third in thirds}
        else:
            layers[name] = tensor
    clip.encoder.load_state_dict(layers, assign=True)
    clip.pre_layrnorm.load_state_dict(under("pre_layrnorm.", tensors), assign=True)
    return clip.pre_layrnorm, clip.encoder


def load_decoder(config: Settings, tensors: Tensors) -> torch.nn.Module:
    """Takes the experts out of `tensors` as it stacks them, so that they are held once."""
    count, dense = config["num_hidden_layers"], config["first_k_dense_replace"]
    same = """vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads
        n_routed_experts n_shared_experts num_experts_per_tok moe_intermediate_size"""
    text = configs.DeepseekOcr2TextConfig(
        **{key: config[key] for key in re.findall(r"\w+", same)},
        mlp_layer_types=["dense"] * dense + ["sparse"] * (count - dense),
        attn_implementation="sdpa",
    )
    with torch.device("meta"):
        decoder = parts.DeepseekOcr2TextModel(text)
    for layer in range(dense, count):
        root = f"model.layers.{layer}.mlp.experts."
        gate, up, down = (
            torch.stack(
                [tensors.pop(f"{root}{i}.{part}_proj.weight") for i in range(text.n_routed_experts)]
            )
            for part in ("gate", "up", "down")
        )
        tensors |= {root + "gate_up_proj": torch.cat([gate, up], 1), root + "down_proj": down}
    decoder.load_state_dict({k: tensors["model." + k] for k in decoder.state_dict()}, assign=True)
    decoder.rotary_emb = parts.DeepseekOcr2TextRotaryEmbedding(text).to(decoder.norm.weight.device)
    return decoder


class Reference(torch.nn.Module):
    def __init__(
        self, folder: pathlib.Path, dtype: torch.dtype = torch.float32, device: str = "cpu"
    ) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_text())
        with safetensors.safe_open(next(folder.glob("model*.safetensors")), "pt") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name).to(device, dtype) for name in names}
        towers = config["vision_config"]["width"]
        self.sam = load_sam(towers["sam_vit_b"], under("model.sam_model.", tensors))
        self.clip_norm, self.clip = load_clip(
            towers["clip-l-14-224"], under("model.vision_model.", tensors)
        )
        self.model = load_decoder(config, tensors)
        self.tensors = tensors
        self.tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.requires_grad_(False).eval()

    def adapt(self, folder: pathlib.Path) -> None:
        self.__dict__["peft"] = peft.PeftModel.from_pretrained(
            self, folder, is_trainable=True
        ).eval()

    def ids(self, *texts: str) -> list[int]:
        return [
            i for text in texts for i in self.tokenizer.encode(text, add_special_tokens=False).ids
        ]

    def embed(self, ids: list[int]) -> torch.Tensor:
        return self.model.embed_tokens.weight[ids]

    def see(self, rgb: torch.Tensor) -> torch.Tensor:
        """rgb: [side, side, 3] bytes."""
        weights = under("model.", self.tensors)
        table = weights["vision_model.embeddings.position_embedding.weight"]
        pixels = (rgb.to(table.device).permute(2, 0, 1)[None] / 127.5 - 1).to(table.dtype)
        grid = self.sam(pixels).last_hidden_state
        side = grid.shape[-1]
        cells = grid.flatten(2)[0].T
        places = table[1:].T.reshape(1, -1, 16, 16).float()
        if side != 16:
            places = torch.nn.functional.interpolate(places, side, mode="bicubic", antialias=True)
        first = weights["vision_model.embeddings.class_embedding"] + table[0]
        x = torch.cat([first[None], cells + places.flatten(2)[0].T.to(table.dtype)])
        x = self.clip(self.clip_norm(x[None])).last_hidden_state[0, 1:]
        x = torch.nn.functional.linear(
            torch.cat([x, cells], 1),
            weights["projector.layers.weight"],
            weights["projector.layers.bias"],
        )
        rows = torch.cat([x.view(side, side, -1), weights["image_newline"].expand(side, 1, -1)], 1)
        return torch.cat([self.embed([0]), rows.flatten(0, 1), weights["view_seperator"][None]])

    def read(self, rgb: torch.Tensor, ids: list[int]) -> torch.Tensor:
        x = torch.cat([self.see(rgb), self.embed(ids)])
        return self.model(inputs_embeds=x[None], use_cache=False).last_hidden_state[0, -len(ids) :]

    def judge(self, rgb: torch.Tensor, query: str, marks: int) -> torch.Tensor:
        """For each mark, the logit of "1" less that of "0"."""
        ids, slots = self.ids(BEFORE_QUERY, query, AFTER_QUERY), []
        for mark in range(1, marks + 1):
            ids += self.ids(f"\n{mark}:")
            slots.append(len(ids) - 1)
        no, yes = self.tensors["lm_head.weight"][self.ids("0", "1")].float()
        return self.read(rgb, ids)[slots].float() @ (yes - no)

    def transcribe(self, rgb: torch.Tensor, count: int) -> list[int]:
        ids = self.ids("\nFree OCR.")
        for _ in range(count):
            ids.append(int((self.tensors["lm_head.weight"] @ self.read(rgb, ids)[-1]).argmax()))
        return ids[-count:]
