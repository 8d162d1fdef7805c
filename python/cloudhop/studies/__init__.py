"""What a study needs beside a score: the episodes themselves, videos of them, and sweeps."""

from cloudhop.studies.clip import Clip
from cloudhop.studies.collecting import trajectories
from cloudhop.studies.dataset import Trajectories, Trajectory
from cloudhop.studies.recording import record
from cloudhop.studies.sweep_folder import load_sweep
from cloudhop.studies.sweep_result import Sweep
from cloudhop.studies.sweeping import sweep

__all__ = [
    "Clip",
    "Sweep",
    "Trajectories",
    "Trajectory",
    "load_sweep",
    "record",
    "sweep",
    "trajectories",
]
