"""Shards on a real cluster of two nodes, on loopback."""

import json
import os
import signal

import numpy as np
import pytest
import torch
from forms import NETWORK, layers, moments, save_graph, sb3_model, sequential
from stable_baselines3.common.vec_env import VecNormalize

from cloudhop.policies.source import Loadable
from cloudhop.sb3 import make_vec_env
from helpers import cloudhop_command, random_mlp

# These keep Ray on loopback, and must be set before it is imported.
os.environ["GRPC_DNS_RESOLVER"] = "native"
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

import ray
from ray.cluster_utils import Cluster

import cloudhop


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
    # Without this file Ray asks cloud metadata addresses where it is, even with statistics off.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        cluster.add_node(**node)
        cluster.wait_for_nodes()
        yield cluster.address
        cluster.shutdown()


def test_a_killed_worker_changes_no_result(address, tmp_path):
    def act(rows):
        if "driver" not in os.environ.get("ROLE", ""):
            (tmp_path / f"node-{ray.get_runtime_context().get_node_id()}").touch()
            if len([*tmp_path.glob("node-*")]) == 2 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return 1 + np.sign(rows[:, 12]).astype(int)

    random_mlp(0).save(tmp_path / "net.safetensors")
    policies = {
        "function": act,
        "greedy": "greedy",
        "nets": [tmp_path / "net.safetensors", random_mlp(1)],
    }
    options = {
        "episodes": 600,
        "shard_size": 30,
        "deterministic": False,
        "repeat_action_probability": 0.1,
        "regret": True,
        "time_limit": 10,
    }
    remote = cloudhop.compare(policies, ray=address, **options)
    assert (tmp_path / "killed").exists()
    assert not ray.is_initialized()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROLE", "driver")
        local = cloudhop.compare(policies, **options)
    assert all(remote[name].episodes.tolist() == local[name].episodes.tolist() for name in policies)


def test_policies_travel_with_all_their_files(address, tmp_path):
    env = VecNormalize(make_vec_env(), clip_obs=1e6)
    model = sb3_model(env, lambda: layers(*moments(env)))
    model.save(tmp_path / "m_64_steps.zip")
    env.save(tmp_path / "m_vecnormalize_64_steps.pkl")
    np.save(tmp_path / "flat.npy", NETWORK.flat)
    sizes, external = NETWORK.sizes, {"location": "weights.bin", "size_threshold": 0}
    policies = {
        "live": model,
        "zip": tmp_path / "m_64_steps.zip",
        "graph": save_graph(tmp_path / "m.onnx", save_as_external_data=True, **external),
        "module": sequential(torch.nn.Dropout()),
        "policy()": cloudhop.policy("ppo"),
        "loaded": Loadable(
            str(tmp_path / "flat.npy"),
            lambda path: cloudhop.Mlp.from_flat(np.load(path), sizes, "relu"),
        ),
    }
    options = {"episodes": 8, "deterministic": False, "time_limit": 10}
    expected = cloudhop.evaluate("ppo", **options).episodes.tolist()
    remote = cloudhop.compare(policies, ray=address, **options)
    assert {name: remote[name].episodes.tolist() for name in remote} == dict.fromkeys(
        policies, expected
    )
    assert "m_vecnormalize_64_steps.pkl" in repr(remote["zip"])


def test_the_command_reports_a_broken_checkpoint_and_equals_a_local_run(address, tmp_path):
    (tmp_path / "broken.safetensors").write_text("broken")
    words = (
        "eval",
        "expert",
        "broken.safetensors",
        "--episodes",
        300,
        "--shard-size",
        100,
        "--json",
        "--out",
    )
    remote = cloudhop_command(*words, "remote", "--ray", address, cwd=tmp_path)
    local = cloudhop_command(*words, "local", cwd=tmp_path)
    assert remote.returncode == local.returncode == 1
    assert [*json.loads(remote.stdout)["failures"]] == ["broken.safetensors"]
    assert (tmp_path / "remote/episodes.csv").read_bytes() == (
        tmp_path / "local/episodes.csv"
    ).read_bytes()


def test_sweeps_and_trajectories_equal_local_ones(address, tmp_path):
    policies, grid = ["random", "greedy"], {"gravity": [1200, 1500, 9000], "frame_skip": [2, 4]}
    options = {"episodes": 20, "time_limit": 5, "shard_size": 8}
    remote = cloudhop.sweep(policies, grid, ray=address, out=tmp_path, **options)
    assert remote.summary() == cloudhop.sweep(policies, grid, **options).summary()
    there, here = (cloudhop.trajectories(policies, ray=at, **options) for at in (address, None))
    assert np.array_equal(there.observations, here.observations)
