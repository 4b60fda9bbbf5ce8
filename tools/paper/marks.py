"""One arm of the ablation of the marks: trains an adapter to answer in a style, and measures it."""

import argparse
import itertools
import json
import pathlib
import random
import statistics
import sys
from typing import Any

import ocrmem  # noqa: F401  It needs the toolchain's C++ runtime, and torch would load the system's.

# isort: split
import peft
import torch
import transformers

from paper import deepseek
from paper.answers import STYLES, score
from paper.pages import Page, pages_of
from tasks.runner import margin

Case = dict[str, Any]

LORA = {
    "r": 16,
    "lora_alpha": 32,
    "lora_dropout": 0.05,
    "target_modules": r"model\..*\.[qkvo]_proj",
}
CASES_A_STEP = 4
STEPS_A_CHECKPOINT = 10
HIGH_SHARE = 0.3
END_OF_ANSWER = 1


def read_cases(file: pathlib.Path, count: int) -> list[Case]:
    with file.open(encoding="utf-8", newline="\n") as lines:
        return list(map(json.loads, itertools.islice(lines, count)))


class Writer:
    def __init__(self, folder: pathlib.Path, device: str, style: str) -> None:
        torch.manual_seed(1)
        torch.use_deterministic_algorithms(True, warn_only=True)
        self.model = deepseek.Reference(
            folder, torch.float32 if device == "cpu" else torch.bfloat16, device
        )
        self.adapted = peft.get_peft_model(self.model, peft.LoraConfig(**LORA))
        self.head = self.model.tensors["lm_head.weight"]
        self.style = style

    def pixels(self, page: Page) -> torch.Tensor:
        rgb = torch.frombuffer(bytearray(page.rgb), dtype=torch.uint8).view(page.side, page.side, 3)
        # Only the marks and the paper are wholly red.
        return rgb if self.style == "marks" else rgb.masked_fill(rgb[..., :1] == 255, 255)

    def prompt(self, query: str) -> list[int]:
        request = f"\nWrite {STYLES[self.style].request} that helps to answer the query, on a line of its own.\n"
        return self.model.ids(deepseek.BEFORE_QUERY, query, request)

    def loss(self, page: Page, query: Case) -> torch.Tensor:
        wanted = [
            STYLES[self.style].write(box) for box in page.boxes if box.step in query["evidence"]
        ]
        answer = self.model.ids("\n".join(wanted))
        states = self.model.read(self.pixels(page), self.prompt(query["text"]) + answer)
        logits = (states[-len(answer) - 1 :] @ self.head.T).float()
        return torch.nn.functional.cross_entropy(
            logits, torch.tensor([*answer, END_OF_ANSWER], device=logits.device)
        )

    def write(self, page: Page, query: str, most: int) -> list[int]:
        unread = torch.cat(
            [self.model.see(self.pixels(page)), self.model.embed(self.prompt(query))]
        )
        past = transformers.DynamicCache()
        answer: list[int] = []
        while len(answer) < most:
            states = self.model.model(
                inputs_embeds=unread[None], past_key_values=past, use_cache=True
            )
            token = int((self.head @ states.last_hidden_state[0, -1]).argmax())
            if token == END_OF_ANSWER:
                break
            answer.append(token)
            unread = self.model.embed([token])
        return answer


def train(writer: Writer, cases: list[Case], rate: float, checkpoint: pathlib.Path) -> None:
    weights = [each for each in writer.adapted.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(weights, rate)
    done, steps = 0, len(cases) // CASES_A_STEP
    if checkpoint.exists():
        done, adapter, moments = torch.load(checkpoint)
        peft.set_peft_model_state_dict(writer.adapted, adapter)
        optimizer.load_state_dict(moments)
    writer.model.model.train()
    for step in range(done + 1, steps + 1):
        torch.manual_seed(step)
        chance, losses = random.Random(step), []
        for case in cases[(step - 1) * CASES_A_STEP : step * CASES_A_STEP]:
            pages = pages_of(case["steps"], "high" if chance.random() < HIGH_SHARE else "low")
            for page, query in itertools.product(pages, case["queries"]):
                loss = writer.loss(page, query)
                loss.backward()
                losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(weights, 1, error_if_nonfinite=True)
        optimizer.param_groups[0]["lr"] = rate * min(10 * step / steps, 1 - (step - 1) / steps)
        optimizer.step()
        optimizer.zero_grad()
        if step % STEPS_A_CHECKPOINT == 0:
            adapter = peft.get_peft_model_state_dict(writer.adapted)
            partial = checkpoint.with_suffix(".partial")
            torch.save((step, adapter, optimizer.state_dict()), partial)
            partial.replace(checkpoint)
            print(f"step {step} of {steps}: loss {statistics.fmean(losses):.3f}", file=sys.stderr)
    writer.model.model.eval()


def measure(writer: Writer, cases: list[Case], most: int) -> Case:
    """In the shape of a group of `ocrmem eval --json`."""
    rows = []
    for number, case in enumerate(cases, 1):
        pages = pages_of(case["steps"], "adaptive")
        for query in filter(lambda query: query["evidence"], case["queries"]):
            written = [writer.write(page, query["text"], most) for page in pages]
            answers = [
                (writer.model.tokenizer.decode(ids), page.boxes)
                for ids, page in zip(written, pages, strict=True)
            ]
            rows.append(
                score(writer.style, answers, set(query["evidence"]))
                | {"written_tokens": sum(map(len, written))}
            )
        if number % 50 == 0:
            print(f"case {number} of {len(cases)}", file=sys.stderr)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    figures = {
        name: {"mean": statistics.fmean(each), "margin": margin(each)}
        for name, each in columns.items()
    }
    return {"name": writer.style, "queries": len(rows), "figures": figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=STYLES)
    for name in "train", "dev", "--model", "--checkpoint":
        parser.add_argument(name, type=pathlib.Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--cases", type=int, default=1000, help="to measure on")
    parser.add_argument(
        "--lessons", type=int, default=10000, help="cases to train on; a short file is repeated"
    )
    parser.add_argument("--learning-rate", type=float, default=1e-4)
    parser.add_argument("--answer-tokens", type=int, default=256, help="the most for a page")
    args = parser.parse_args()
    writer = Writer(args.model, args.device, args.style)
    lessons = itertools.islice(itertools.cycle(read_cases(args.train, args.lessons)), args.lessons)
    train(writer, list(lessons), args.learning_rate, args.checkpoint)
    with torch.no_grad():
        group = measure(writer, read_cases(args.dev, args.cases), args.answer_tokens)
    print(json.dumps({"groups": [group]}))


if __name__ == "__main__":
    main()
