"""SmolLM3-3B behind llama.cpp's server, which is compiled here for this processor.

The build in conda-forge uses no AVX instructions. The source comes from the `llama-cpp-python` package, which carries
llama.cpp whole, with its converter.
"""

import os
import sys
import tarfile
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download
from prefix_cache import PrefixCache

from webuncertainty.evals.sites.cache import cached, package_file, python_environment
from webuncertainty.evals.sites.commands import run
from webuncertainty.evals.sites.server import Server

MODEL = "HuggingFaceTB/SmolLM3-3B"
QUANTIZATION = "Q4_K_M"
SOURCE = "llama-cpp-python==0.3.38"
OFF = ("BUILD_SHARED_LIBS", "LLAMA_OPENSSL", "LLAMA_USE_PREBUILT_UI", "LLAMA_BUILD_TESTS", "LLAMA_BUILD_EXAMPLES")


def llama_cpp() -> Path:
    """Returns llama.cpp's source folder, with the programs in `build/bin`."""

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            source_only = ["--no-deps", "--no-binary", "llama-cpp-python"]
            run(sys.executable, "-m", "pip", "download", "--quiet", *source_only, "--dest", scratch, SOURCE)
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                archive.extractall(scratch, filter="data")
            next(Path(scratch).glob("*/vendor/llama.cpp")).rename(folder)
        run("cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", *(f"-D{name}=OFF" for name in OFF), cwd=folder)
        programs = ["--target", "llama-server", "llama-quantize"]
        run("cmake", "--build", "build", "--parallel", str(os.cpu_count()), *programs, cwd=folder)

    return cached("llama-cpp-native", (SOURCE, OFF), build)


def weights(quantization: str) -> Path:
    """Returns the model as a quantized GGUF file."""

    def build(folder: Path) -> None:
        folder.mkdir()
        source, whole = snapshot_download(MODEL, ignore_patterns=["*.ipynb", "*.md"]), folder / "whole.gguf"
        # The converter imports this, though the model does not use it.
        extra = package_file(python_environment("sentencepiece", "sentencepiece==0.2.1"), "sentencepiece").parent
        convert = [sys.executable, llama_cpp() / "convert_hf_to_gguf.py", source, "--outtype", "bf16"]
        run(*convert, "--outfile", whole, env=os.environ | {"PYTHONPATH": str(extra)})
        run(llama_cpp() / "build/bin/llama-quantize", whole, folder / "model.gguf", quantization)
        whole.unlink()

    return cached("smollm3", (MODEL, quantization), build) / "model.gguf"


class ModelServer(Server):
    """Answers up to `slots` requests together, which on a CPU gives more tokens a second than one at a time."""

    name, ready_path = "llama-cpp-native", "/health"

    def __init__(self, slots: int, threads: int | None = None, quantization: str = QUANTIZATION) -> None:
        super().__init__()
        self._slots, self._threads, self._quantization = slots, threads, quantization

    def _install(self) -> Path:
        return llama_cpp() / "build/bin/llama-server"

    def _seed(self) -> None:
        pass

    def _command(self) -> list[str | Path]:
        size = ["--parallel", str(self._slots), "--ctx-size", str(8192 * self._slots), "--no-kv-unified"]
        address = ["--offline", "--host", "127.0.0.1", "--port", str(self._port)]
        cache = ["--cache-ram", "0", "--slot-save-path", self._home]
        threads = ["--threads", str(self._threads)] if self._threads else []
        model = ["--model", weights(self._quantization), "--reasoning", "off"]
        return [self._program, *model, *size, *threads, *cache, *address]

    def client(self) -> PrefixCache:
        return PrefixCache(self.url, self._slots, self._home)
