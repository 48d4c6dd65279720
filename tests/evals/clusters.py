"""A Ray cluster and a PostgreSQL server on loopback, made of real processes."""

import os
import shutil
import socket
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from webuncertainty.evals.sites.commands import hand_over, run, without_root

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


def family(node):
    """A node's raylet with its agents and workers, and all that they have started."""
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [raylet, *raylet.children(recursive=True)]


def kill_node(node):
    """As a power cut would: nothing of it gets to react."""
    members = family(node)
    for stop in (psutil.Process.suspend, psutil.Process.kill):
        for member in members:
            with suppress(psutil.NoSuchProcess):
                stop(member)


@contextmanager
def ray_cluster(workers):
    """Yields the address and the worker nodes, each of which has one CPU."""
    # Short, since Ray keeps sockets in it.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home, patch.dict(os.environ, QUIET_RAY):
        os.environ |= {"HOME": home, "RAY_TMPDIR": home}
        # Without this file the head asks the clouds' metadata services where it is, even with usage stats off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        from ray._private.ray_constants import ENABLE_RAY_CLUSTER
        from ray.cluster_utils import Cluster

        assert not ENABLE_RAY_CLUSTER, "Ray was imported too early to be kept on loopback"
        # An accelerator that Ray finds by itself may have it ask a metadata service too.
        common = {"node_ip_address": "127.0.0.1", "num_gpus": 0, "resources": {"TPU": 0}}
        cluster, earlier = Cluster(shutdown_at_exit=False), set(psutil.Process().children())
        try:
            cluster.add_node(num_cpus=0, include_dashboard=False, no_monitor=True, **common)
            yield cluster.address, [cluster.add_node(num_cpus=1, **common) for _ in range(workers)]
        finally:
            cluster.shutdown()
            for left_by_a_failed_start in set(psutil.Process().children()) - earlier:
                with suppress(psutil.NoSuchProcess):
                    left_by_a_failed_start.kill()
