"""Fits a LoRA adapter with TRL, keeps the best checkpoint, and merges it into the base model."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import huggingface_hub.constants
import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from ..prompts import trained
from ..tools.model.local.engine import Engine
from ..tools.model.local.weights import read_model
from . import measuring
from .folder import WORK, ModelFolder, TrainingData
from .recipe import Limits, Report

SAVE_SECONDS = 60  # the most work that a kill can lose, beyond one step
WARMUP_STEPS = 5
IGNORED = -100  # the label of a token that has no loss


class Training(TrainerCallback):
    """One training run. As the trainer's callback it decides when to save, check and stop."""

    def __init__(
        self, folder: ModelFolder, data: TrainingData, report: Report, limits: Limits, say: Callable[[str], object]
    ) -> None:
        self._folder, self._data, self._report, self._limits, self._say = folder, data, report, limits, say
        self._recipe, self._interrupted = report.recipe, False
        in_epochs = math.ceil(limits.epochs * math.ceil(len(data.train) / self._recipe.batch_size))
        self._most_steps = min(in_epochs, limits.steps or in_epochs)
        self._seconds, self._step_began = report.seconds, 0.0
        self._model, self._tokenizer = read_model(self._recipe.base)
        self._engine = Engine(self._model, self._tokenizer)

    def run(self) -> Report:
        """Trains from where the report stands, and writes the model. Raises KeyboardInterrupt after saving."""
        report, folder = self._report, self._folder
        rows = [measuring.tokens_of(self._engine, example) for example in self._data.train]
        if not report.before:
            report.before = self._test_losses()
            folder.begin(self._data, report)
        if self._progress(report.steps) < 1 or not report.steps:
            self._train(rows)
        if not report.checks or report.checks[-1].step < report.steps:
            with self._adapter(report.steps):
                self._check()
        with self._adapter(report.best.step) as adapted:
            report.after = self._test_losses()
            adapted.save_pretrained(str(folder.path / "adapter"))
            adapted.merge_adapter()
        # A server reads these. The trainer has turned the cache off, and a small model may never end a reply.
        self._model.config.use_cache = True
        self._model.generation_config.max_new_tokens = trained.reply_limit(report.page_tokens)
        self._model.save_pretrained(folder.path)
        self._tokenizer.save_pretrained(folder.path)
        folder.finish(report)
        return report

    def _test_losses(self) -> dict[str, Any]:
        self._say(f"Measuring the loss on {sum(map(len, self._data.tests.values()))} held-out examples")
        return {name: measuring.loss(self._engine, examples) for name, examples in self._data.tests.items()}

    @contextmanager
    def _adapter(self, step: int) -> Iterator[Any]:
        """Puts a checkpoint's adapter into the model. What was merged in the meantime stays."""
        adapted: Any = PeftModel.from_pretrained(self._model, self._folder.checkpoint(step)).eval()
        yield adapted
        adapted.unload()

    def _train(self, rows: list[Any]) -> None:
        huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # TRL would report each run to the Hub.
        set_seed(self._recipe.seed)
        columns = {
            "input_ids": [[*question, *answer] for question, answer in rows],
            "labels": [[IGNORED] * len(question) + list(answer) for question, answer in rows],
        }
        rank, done = self._recipe.rank, self._report.steps
        lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
        given = {"processing_class": self._tokenizer, "peft_config": lora, "callbacks": [self]}
        trainer: Any = SFTTrainer(self._model, self._config(), train_dataset=Dataset.from_dict(columns), **given)
        trainer.remove_callback(PrinterCallback)
        with self._stopping_after_the_step():
            trainer.train(resume_from_checkpoint=str(self._folder.checkpoint(done)) if done else None)
        if self._interrupted:
            raise KeyboardInterrupt
        trainer.model.unload()

    def _config(self) -> SFTConfig:
        on_cpu = self._model.device.type == "cpu"
        return SFTConfig(
            output_dir=str(self._folder.path / WORK),
            max_steps=self._most_steps,
            per_device_train_batch_size=1,  # so that memory does not grow with the batch, and nothing is padded
            gradient_accumulation_steps=self._recipe.batch_size,
            learning_rate=self._recipe.learning_rate,
            lr_scheduler_type="constant_with_warmup",  # A limit in minutes leaves the number of steps unknown.
            warmup_steps=WARMUP_STEPS,
            use_cpu=on_cpu,
            bf16=self._model.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False),
            activation_checkpointing=not on_cpu,
            dataloader_pin_memory=False,
            dataset_kwargs={"skip_prepare_dataset": True},
            max_length=None,
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
            report_to="none",
            seed=self._recipe.seed,
        )

    @contextmanager
    def _stopping_after_the_step(self) -> Iterator[None]:
        """Lets Ctrl-C and SIGTERM wait for the step to end and be saved. A second one stops at once."""

        def interrupt(*_: object) -> None:
            if self._interrupted:
                raise KeyboardInterrupt
            self._interrupted = True

        signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        earlier = {number: signal.signal(number, interrupt) for number in signals}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def _progress(self, step: int) -> float:
        return max(step / self._most_steps, self._seconds / 60 / (self._limits.minutes or math.inf))

    def _check_is_due(self, step: int) -> bool:
        return self._progress(step) * self._limits.checks >= len(self._report.checks) + 1 - 1e-9

    def _check(self) -> None:
        check = measuring.check(self._engine, self._data, self._report.steps, self._recipe.page_tokens)
        self._report.checks.append(check)
        self._folder.save(self._report)
        accuracy = f"state-level accuracy {check.accuracy.rate:.0%}, " if check.accuracy else ""
        self._say(f"Checked step {check.step}: {accuracy}validation loss {check.loss.mean:.3f}")

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._step_began = time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._seconds += time.monotonic() - self._step_began
        step, unsaved = state.global_step, self._seconds - self._report.seconds
        control.should_training_stop = self._interrupted or self._progress(step) >= 1
        control.should_save = control.should_training_stop or self._check_is_due(step) or unsaved >= SAVE_SECONDS

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """Names the checkpoint in the report, which waits until it is whole, so that a kill does no harm."""
        step = self._report.steps = state.global_step
        self._report.seconds = self._seconds
        self._folder.save(self._report)
        self._say(f"Saved step {step}: {min(1, self._progress(step)):.0%} done, in {self._seconds / 60:.1f} minutes")
        if self._check_is_due(step) and not self._interrupted:
            self._check()
        self._folder.prune(self._report)
        control.should_training_stop |= self._interrupted
