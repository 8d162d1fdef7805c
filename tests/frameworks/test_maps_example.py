"""The example that trains on generated maps."""

import pytest
from smoke import example, figure

import cloudhop


@example("ppo_maps.py")
def test_ppo_learns_to_reach_goals_that_it_never_saw(run, tmp_path):
    printed = run(tmp_path, "--steps", 4e5, "--maps", 300, "--threads", 1)
    policies = {"trained": tmp_path / "maps.safetensors", "random": "random"}
    table = cloudhop.compare(policies, 500, map=tmp_path / "held-out.json")
    rate = table["trained"].goal_rate
    assert figure(r"held-out maps: ([\d.]+)%", printed) == pytest.approx(100 * rate)
    assert rate > 0.1 > 3 * table["random"].goal_rate
