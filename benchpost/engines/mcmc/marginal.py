"""The kernel as a differentiable PyTensor operation."""

import hashlib
import inspect
from typing import Any

import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import register_funcify_default_op_cache_key

from benchpost.engines.mcmc import kernel
from benchpost.engines.mcmc.arrays import ARRAYS


class Marginal(Op):
    """See `kernel.marginal`. Only the scales have a gradient, and only a first one."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        outputs = [
            pt.dscalar(),
            pt.dvector(),
            pt.dmatrix(),
            pt.dtensor3(),
        ]
        return Apply(self, [pt.as_tensor_variable(value) for value in inputs], outputs)

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        for storage, value in zip(outputs, kernel.marginal(*inputs), strict=True):
            storage[0] = value

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True] * 4, *[[False] * 4] * len(ARRAYS)]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        if not all(isinstance(one.type, DisconnectedType) for one in cotangents[1::2]):
            raise NotImplementedError(
                "The collapsed form has no second derivatives. Use to_pymc's generative form."
            )
        parts = []
        if not isinstance(cotangents[0].type, DisconnectedType):
            parts.append(outputs[1] * cotangents[0])
        if not isinstance(cotangents[2].type, DisconnectedType):
            parts.append((outputs[3] * cotangents[2]).sum(axis=(1, 2)))
        return [sum(parts[1:], parts[0]), *(DisconnectedType()() for _ in inputs[1:])]

    L_op = pullback  # its name in PyTensor 2


@register_funcify_default_op_cache_key(Marginal)
def _numba_marginal(op: Marginal, **kwargs: Any) -> tuple[Any, int]:
    # PyTensor's disk cache must not outlive a change to the kernel.
    return kernel.marginal, int(hashlib.sha256(inspect.getsource(kernel).encode()).hexdigest(), 16)
