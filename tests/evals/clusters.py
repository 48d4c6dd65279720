"""A Ray cluster and a PostgreSQL server on loopback, made of real processes."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from webuncertainty.evals.sites.commands import hand_over, run, without_root

RAY = Path(sys.executable).with_name("ray")
QUIET_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Otherwise Ray takes 127.0.0.1 to mean the machine's outward address, which it finds by way of a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def postgres_programs():
    found = shutil.which("initdb") or next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None)
    return found and Path(found).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def postgres():
    programs, port = postgres_programs(), free_port()
    with tempfile.TemporaryDirectory() as folder:
        hand_over(Path(folder))
        options = {"cwd": folder, **without_root()}
        run(programs / "initdb", "-D", "data", "-U", "tester", "--auth=trust", "--no-sync", "-E", "UTF8", **options)
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        run(programs / "pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings, **options)
        try:
            yield f"postgresql://tester@127.0.0.1:{port}/postgres"
        finally:
            run(programs / "pg_ctl", "stop", "-D", "data", "-m", "immediate", **options)


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    return []


def kill_node(node):
    """As a power cut would: nothing of it gets to react."""
    members = family(node)
    for stop in (psutil.Process.suspend, psutil.Process.kill):
        for member in members:
            with suppress(psutil.NoSuchProcess):
                stop(member)
    node.wait()


@contextmanager
def ray_cluster(workers):
    """Yields the address, the variables for a client, and the worker nodes, each of which has one CPU."""
    with ExitStack() as stack:
        # Short, since Ray keeps sockets in it.
        home, port = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ray", dir="/tmp"))), free_port()
        # Without this file the head asks the clouds' metadata services where it is, even with usage stats off.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        variables = os.environ | QUIET_RAY | {"HOME": str(home)}

        def start(name, *flags):
            # An accelerator that Ray finds by itself may have it ask a metadata service too.
            common = ["--node-ip-address=127.0.0.1", "--num-gpus=0", '--resources={"TPU": 0}', "--disable-usage-stats"]
            common += ["--object-store-memory=80000000", "--min-worker-port=0", "--max-worker-port=0", "--block"]
            log = stack.enter_context((home / f"{name}.log").open("w+"))
            node = subprocess.Popen([RAY, "start", *flags, *common], env=variables, stdout=log, stderr=log)
            stack.callback(kill_node, node)
            while "Ray runtime started" not in (said := Path(log.name).read_text()):
                assert node.poll() is None, said
                time.sleep(0.2)
            return node

        head = ["--head", f"--port={port}", "--include-dashboard=false", "--no-monitor", f"--temp-dir={home}"]
        start("head", *head, "--num-cpus=0")
        address = f"127.0.0.1:{port}"
        yield address, variables, [start(f"worker{n}", f"--address={address}", "--num-cpus=1") for n in range(workers)]
