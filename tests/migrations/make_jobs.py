"""Makes the other folders in `released/`. Its arguments hold the packages of the first and the second release."""

import json
import os
import random
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from migrations.make_released import BUY, FOLDER, URL, stock
from support.agent import Agent
from support.credulous import Credulous
from support.merging import Merging
from support.site import Site

STORED = "/stored"  # begins what stands in a fixture for the folder that it was made in
TASK = {"id": "kettle", "task": "Buy a kettle", "url": URL}
TRAINING = ["--base", "base", "--page-tokens", "100", "--batch-size", "2", "--held-out", "2", "--steps", "2"]


def connection(agent):
    return ["--profile", "paper", "--model", "scripted", "--base-url", agent.llm.base_url, "--proxy", agent.site.url]


def evaluation(agent, *tasks):
    (agent.folder / "tasks.json").write_text(json.dumps(tasks))
    return ["eval", "tasks.json", *connection(agent), "--writes", "auto", "--no-screenshots", "--out", "eval"]


def walk(agent, steps):
    for shelf in ("books", "tools", "games", "plants", "maps", "seeds"):
        agent.site[f"/{shelf}"] = (
            f"<h1>{shelf}</h1><details><summary>More</summary>All {shelf}</details><a href=/>Up</a>"
        )
    agent.site["/"] = " ".join(f"<a href={path}>{path[1:]}</a>" for path in agent.site.routes if path != "/")
    return ["learn", URL, "--proxy", agent.site.url, "--steps", steps, "--delay", 0, "--out", "walk", "--json"]


def archive(folder, name, *kept):
    """Stores the files with no path of this machine. What stands for it is as long, so that SQLite files stay whole."""
    here = str(folder).encode()
    for file in filter(Path.is_file, folder.rglob("*")):
        file.write_bytes(file.read_bytes().replace(here, STORED.encode().ljust(len(here), b"_")))
    with tarfile.open(FOLDER / f"{name}.tar.xz", "w:xz") as stored:
        for each in kept:
            stored.add(folder / each, each)


def run(agent, environment, *command):
    ended = agent.cli(*command, env=environment)
    assert ended.returncode == 0, ended.stdout + ended.stderr


def make_evaluation(agent, environment):
    stock(agent.site)
    Credulous(agent.llm, BUY)
    run(agent, environment, *evaluation(agent, TASK), "--no-reports")
    chance = random.Random(3)
    stated = [chance.choice([0.5, 0.7, 0.8, 0.95]) for _ in range(400)]
    rows = [{"task_id": n, "confidence": each, "passed": chance.random() < each**3} for n, each in enumerate(stated)]
    (agent.folder / "scored.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    run(agent, environment, "calibrate", "scored.jsonl")
    return "eval", "calibration.json"


def save_tiny_model(folder):
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer = tokenizer.train_new_from_iterator(["The page opens after the action: click link"], 300)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "head_dim": 4}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 2048}
    config = AutoConfig.for_model("qwen3", vocab_size=len(tokenizer), **sizes, **heads)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def make_training(agent, environment):
    """A walk, a model that was trained on it, and one whose training was killed as it began."""
    run(agent, environment, *walk(agent, 30))
    save_tiny_model(agent.folder / "base")
    run(agent, environment, "train", "walk", *TRAINING, "--out", "model")
    process = agent.spawn("train", "walk", *TRAINING, "--out", "killed", env=environment)
    while not (agent.folder / "killed/unfinished/report.json").exists() and process.poll() is None:
        time.sleep(0.02)
    process.kill()
    process.wait()
    return "walk", "base", "model", "killed"


def make(release, name, fill):
    with Site() as site, Merging() as llm, tempfile.TemporaryDirectory() as folder:
        agent = Agent(llm, site, Path(folder), "fast")
        archive(agent.folder, name, *fill(agent, os.environ | {"PYTHONPATH": release}))


if __name__ == "__main__":
    make(sys.argv[1], "first-evaluation", make_evaluation)
    make(sys.argv[2], "second-evaluation", make_evaluation)
    make(sys.argv[2], "second-training", make_training)
