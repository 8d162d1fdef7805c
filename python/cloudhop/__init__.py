"""Cloud Hop: a chick bounces from cloud to cloud, and the agent steers.

Importing this package registers ``CloudHop-v0`` and its sibling ids with Gymnasium.
"""

from cloudhop import _core
from cloudhop.enums import Kind, Outcome
from cloudhop.envs import register as _register
from cloudhop.evaluation import Comparison, Interval, Result, compare, evaluate, load_results
from cloudhop.evaluation.checkpoints import checkpoints
from cloudhop.levels import Solution, level, level_rules, solve
from cloudhop.maps import generate_maps
from cloudhop.policies import Mlp, PolicyError, policy
from cloudhop.studies import Clip, Sweep, Trajectories, load_sweep, record, sweep, trajectories

__version__ = _core.VERSION
__all__ = [
    "Clip",
    "Comparison",
    "Interval",
    "Kind",
    "Mlp",
    "Outcome",
    "PolicyError",
    "Result",
    "Solution",
    "Sweep",
    "Trajectories",
    "checkpoints",
    "compare",
    "evaluate",
    "generate_maps",
    "level",
    "level_rules",
    "load_results",
    "load_sweep",
    "policy",
    "record",
    "solve",
    "sweep",
    "trajectories",
]

_register()
