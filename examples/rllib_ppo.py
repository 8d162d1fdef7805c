"""RLlib's PPO, stepping the native vector environment."""

import argparse
import os
import tempfile
from pathlib import Path

# These keep Ray on loopback. Without the file it asks cloud metadata addresses where it is.
home = tempfile.TemporaryDirectory()
Path(home.name, "ray_bootstrap_config.yaml").write_text("{}")
os.environ |= {
    "HOME": home.name,
    "GRPC_DNS_RESOLVER": "native",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}

import ray  # noqa: E402
from ray.rllib.algorithms.ppo import PPOConfig  # noqa: E402

import cloudhop  # noqa: E402, F401

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--iterations", type=int, default=20)
iterations = parser.parse_args().iterations

ray.init(address="local", include_dashboard=False)
algorithm = (
    PPOConfig()
    # The prefix makes each of Ray's processes import cloudhop.
    .environment("cloudhop:CloudHop-v0")
    .env_runners(
        num_env_runners=0, num_envs_per_env_runner=64, gym_env_vectorize_mode="vector_entry_point"
    )
    .training(
        train_batch_size_per_learner=8192,
        minibatch_size=512,
        num_epochs=4,
        lr=1e-3,
        gamma=0.98,
        lambda_=0.9,
        vf_clip_param=1e4,
    )
    .debugging(seed=0)
    .build_algo()
)
print("Stepping", type(algorithm.env_runner.env.unwrapped).__name__)
for _ in range(iterations):
    sampled = algorithm.train()["env_runners"]
    steps, height = sampled["num_env_steps_sampled_lifetime"], sampled["episode_return_mean"]
    print(f"{steps:>9,.0f} steps: mean height {height:.1f} m")
algorithm.stop()
ray.shutdown()
