"""What a study needs beside a score: the episodes themselves, videos of them, and sweeps."""

from cloudhop.studies.clip import Clip
from cloudhop.studies.collecting import trajectories
from cloudhop.studies.dataset import Trajectories, Trajectory
from cloudhop.studies.recording import record

__all__ = [
    "Clip",
    "Trajectories",
    "Trajectory",
    "record",
    "trajectories",
]
