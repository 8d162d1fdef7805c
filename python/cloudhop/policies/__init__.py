"""Every kind of policy, brought to one form.

A `Source` is a policy as the user named it. An adapter describes it as a `Policy`, and `bind` joins
that with a game and a call's options into an `Agent`.
"""

from cloudhop.policies.errors import PolicyError
from cloudhop.policies.mlp import Mlp
from cloudhop.policies.standalone import policy

__all__ = ["Mlp", "PolicyError", "policy"]
