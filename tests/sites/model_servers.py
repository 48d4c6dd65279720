"""Model servers that nobody here wrote: Ollama and llama.cpp with a small real model, and LiteLLM's gateway."""

import json
import shutil

from webuncertainty.evals.sites.cache import cached, python_environment
from webuncertainty.evals.sites.commands import run
from webuncertainty.evals.sites.server import Server

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


def from_conda_forge(name, package):
    channel = ["--override-channels", "--channel", "conda-forge"]
    return cached(
        name, package, lambda at: run("micromamba", "create", "--yes", "--quiet", "-p", at, *channel, package)
    )


class Ollama(Server):
    name, model = "ollama", "smol:360m"

    def _install(self):
        return from_conda_forge(self.name, "ollama=0.24.0=cpu*") / "bin/ollama"

    def _recipe(self):
        return super()._recipe(), MODEL, CHATML

    def _environment(self):
        return super()._environment() | {"OLLAMA_HOST": self.url, "OLLAMA_NO_CLOUD": "1"}

    def _command(self):
        return [self._program, "serve"]

    def _seed(self):
        """Ollama converts the weights to GGUF."""
        from huggingface_hub import snapshot_download

        weights = self._scratch / "weights"
        files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
        shutil.copytree(
            snapshot_download(MODEL, allow_patterns=files), weights, ignore=lambda _, found: {*found} - {*files}
        )
        (weights / "Modelfile").write_text(f'FROM .\nTEMPLATE """{CHATML}"""\nPARAMETER stop <|im_end|>\n')
        with self._serving():
            options = self._process_options() | {"cwd": weights}
            run(self._program, "create", self.model, "--quantize", "q8_0", **options)

    @property
    def gguf(self):
        [manifest] = (self._pristine / ".ollama/models/manifests").rglob("360m")
        layer = next(
            each for each in json.loads(manifest.read_text())["layers"] if each["mediaType"].endswith(".model")
        )
        return self._pristine / ".ollama/models/blobs" / layer["digest"].replace(":", "-")


class LlamaCpp(Server):
    name, ready_path, key = "llama-cpp", "/health", "key-0123456789"

    def __init__(self, gguf, context):
        super().__init__()
        self._gguf, self._context = gguf, context

    def _install(self):
        return from_conda_forge(self.name, "llama.cpp=9222=cpu*") / "bin/llama-server"

    def _environment(self):
        return super()._environment() | {"MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

    def _seed(self):
        pass

    def _command(self):
        model = ["--model", self._gguf, "--ctx-size", str(self._context), "--threads", "1", "--parallel", "1"]
        return [
            self._program,
            *model,
            "--offline",
            "--host",
            "127.0.0.1",
            "--port",
            str(self._port),
            "--api-key",
            self.key,
        ]


class LiteLLM(Server):
    name, ready_path, key = "litellm", "/health/liveliness", "sk-gateway-0123456789"

    def __init__(self, models):
        """`models` maps each name at the gateway to its `litellm_params`."""
        super().__init__()
        self._models = models

    def _install(self):
        return python_environment(self.name, "--no-compile", "litellm[proxy]==1.108.22") / "bin/litellm"

    def _environment(self):
        # It would fetch these tables, report its use and look for credentials at a metadata address.
        local = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES", "AUTOROUTER_PRESETS")
        quiet = {f"LITELLM_LOCAL_{name}": "True" for name in local} | {"LITELLM_TELEMETRY": "False"}
        quiet |= {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true", "HF_HUB_OFFLINE": "1"}
        return super()._environment() | quiet

    def _seed(self):
        pass

    def _command(self):
        config = {
            "model_list": [{"model_name": name, "litellm_params": given} for name, given in self._models.items()],
            "litellm_settings": {"telemetry": False},
            "router_settings": {"num_retries": 0, "disable_cooldowns": True},
            "general_settings": {"master_key": self.key},
        }
        (self._home / "config.yaml").write_text(json.dumps(config))
        address = ["--host", "127.0.0.1", "--port", str(self._port)]
        return [self._program, "--config", "config.yaml", *address, "--telemetry", "False"]
