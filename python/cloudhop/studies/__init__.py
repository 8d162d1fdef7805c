"""What a study needs beside a score: the episodes themselves, videos of them, and sweeps."""

from cloudhop.studies.collecting import trajectories
from cloudhop.studies.dataset import Trajectories, Trajectory

__all__ = [
    "Trajectories",
    "Trajectory",
    "trajectories",
]
