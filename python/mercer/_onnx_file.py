"""The core's tensors, as the messages of the ``onnx`` package."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._core import Tensor, TensorBody, version

_OPERATOR_SETS = {"": 20, "ai.onnx.ml": 2}
_FORMAT_VERSION = 9  # the oldest that has those
_MOST_BYTES = 2 * 10**9


@dataclass(frozen=True)
class Output:
    """``shape`` leaves out the rows."""

    tensor: Tensor
    shape: tuple[int, ...] = ()
    dtype: Any = np.float64


class _Writer:
    def __init__(self, onnx: Any) -> None:
        self._onnx = onnx
        self._numbers = itertools.count()
        self._constant_names: dict[int, str] = {}
        self._bytes = 0
        self.constants: list[Any] = []  # a loop's body sees them too
        self.domains = {""}

    def nodes(self, results: Mapping[str, Tensor], inputs: Mapping[int, str]) -> list[Any]:
        """Those that compute the named results from the inputs, which are named by identity."""
        make_node = self._onnx.helper.make_node
        names, nodes = dict(inputs), []
        for tensor in Tensor.in_order(list(results.values())):
            if tensor.kind == "constant":
                names[tensor.identity] = self._constant(tensor)
            elif tensor.kind == "operation":
                domain, _, operator = tensor.name.rpartition(".")
                self.domains.add(domain)
                own = [self._new_name() for _ in range(tensor.results)]
                attributes = {
                    name: self._body(value) if isinstance(value, TensorBody) else value
                    for name, value in tensor.attributes.items()
                }
                operands = [names[operand.identity] for operand in tensor.operands]
                nodes.append(make_node(operator, operands, own, domain=domain, **attributes))
                names[tensor.identity] = own[tensor.result]
        return nodes + [
            make_node("Identity", [names[tensor.identity]], [name])
            for name, tensor in results.items()
        ]

    def _new_name(self) -> str:
        return f"mercer/{next(self._numbers)}"

    def _constant(self, tensor: Tensor) -> str:
        if tensor.identity not in self._constant_names:
            entries = tensor.entries()
            values = np.array(entries, dtype=object) if isinstance(entries, list) else entries
            self._bytes += values.nbytes
            if self._bytes > _MOST_BYTES:
                raise ValueError(
                    "the model takes over 2 GB, which an ONNX file cannot hold; one of lower rank, "
                    "or without its deviation, is smaller"
                )
            name = self._constant_names[tensor.identity] = self._new_name()
            self.constants.append(
                self._onnx.numpy_helper.from_array(values.reshape(tensor.shape), name)
            )
        return self._constant_names[tensor.identity]

    def _body(self, body: TensorBody) -> Any:
        declare = self._onnx.helper.make_tensor_value_info
        inputs = {own.identity: self._new_name() for own in body.inputs}
        results = {self._new_name(): own for own in body.outputs}
        shapes = [[None] * len(own.shape) or None for own in body.inputs]  # the state's is first
        return self._onnx.helper.make_graph(
            self.nodes(results, inputs),
            self._new_name(),
            list(map(declare, inputs.values(), (own.type for own in body.inputs), shapes)),
            [declare(name, body.inputs[0].type, shapes[0]) for name in results],
        )


def require_onnx() -> Any:
    try:
        import onnx
    except ImportError as error:
        raise ImportError("to_onnx needs the package onnx: pip install onnx") from error
    return onnx


def model_message(title: str, inputs: list[Tensor], outputs: Mapping[str, Output]) -> Any:
    """An output that has the name of an input gets an underscore before it."""
    onnx = require_onnx()
    helper, writer = onnx.helper, _Writer(onnx)
    names = {own.identity: own.name for own in inputs}
    if len(set(names.values()) - {""}) < len(names):
        raise ValueError("the inputs of an ONNX model need names, but two columns share one")
    named = {}
    for name, output in outputs.items():
        while name in names.values():
            name = "_" + name
        named[name] = output
    declare = helper.make_tensor_value_info
    graph = helper.make_graph(
        writer.nodes({name: own.tensor for name, own in named.items()}, names),
        title,
        [declare(own.name, own.type, ["rows", *own.shape[1:]]) for own in inputs],
        [
            declare(
                name, helper.np_dtype_to_tensor_dtype(np.dtype(own.dtype)), ["rows", *own.shape]
            )
            for name, own in named.items()
        ],
        writer.constants,
    )
    return helper.make_model(
        graph,
        ir_version=_FORMAT_VERSION,
        opset_imports=[
            helper.make_opsetid(own, _OPERATOR_SETS[own]) for own in sorted(writer.domains)
        ],
        producer_name="mercer",
        producer_version=version,
    )
