"""What ``device=`` can name."""

from dataclasses import dataclass

from . import _core

__all__ = ["Device", "devices"]


@dataclass(frozen=True)
class Device:
    """``memory`` is in bytes, and ``units`` counts cores, or a GPU's multiprocessors."""

    name: str
    model: str
    memory: int
    units: int
    is_gpu: bool


def devices() -> list[Device]:
    """The CPU, and then each device that CUDA or OpenCL finds here."""
    return [Device(*row) for row in _core.devices()]
