"""Every kind of policy, brought to one form."""

from cloudhop.policies.agent import PolicyError
from cloudhop.policies.function import policy
from cloudhop.policies.mlp import Mlp

__all__ = ["Mlp", "PolicyError", "policy"]
