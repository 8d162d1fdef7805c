"""The ids that importing the package registers."""

import gymnasium as gym

import cloudhop  # noqa: F401

ALL_IDS = [env_id for env_id in gym.registry if env_id.startswith("CloudHop")]
