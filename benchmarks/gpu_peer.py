"""One peer's side of a job in gpu.py. Usage: gpu_peer.py JOB TORCH_DEVICE ARGUMENT..."""

from __future__ import annotations

import contextlib
import json
import sys
import time
from typing import Any

import numpy as np
import torch

from harness import Report, best_time


def _tensor(path: str) -> Any:
    return torch.from_numpy(np.load(path)).to(sys.argv[2], torch.float32)


def keops(samples: str, vectors: str, gamma: str) -> Report:
    from pykeops.torch import LazyTensor

    x, v = _tensor(samples), _tensor(vectors)
    distances = LazyTensor(x[:, None, :]).sqdist(LazyTensor(x[None, :, :]))
    kernel = (-float(gamma) * distances).exp()
    return {"seconds": best_time(lambda: (kernel @ v).cpu())[0]}


def blocked(samples: str, vectors: str, gamma: str) -> Report:
    x, v = _tensor(samples), _tensor(vectors)
    lengths = x.square().sum(dim=1)

    def block(rows: Any, own: Any) -> Any:
        distances = torch.addmm(lengths, rows, x.T, alpha=-2).add_(own[:, None])
        return distances.mul_(-float(gamma)).exp_() @ v

    def product() -> Any:
        return torch.cat(list(map(block, x.split(4096), lengths.split(4096)))).cpu()

    return {"seconds": best_time(product)[0]}


def process(samples: str, targets: str, test_samples: str, test_targets: str) -> Report:
    """An exact process with a length scale for each feature, by 50 steps of Adam."""
    import gpytorch

    x, y, x_test, y_test = map(_tensor, (samples, targets, test_samples, test_targets))
    x, x_test = ((part - x.mean(dim=0)) / x.std(dim=0) for part in (x, x_test))

    class Process(gpytorch.models.ExactGP):
        def __init__(self) -> None:
            super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
            self.level = gpytorch.means.ConstantMean()
            shape = gpytorch.kernels.RBFKernel(ard_num_dims=x.shape[1])
            self.kernel = gpytorch.kernels.ScaleKernel(shape)

        def forward(self, at: Any) -> Any:
            return gpytorch.distributions.MultivariateNormal(self.level(at), self.kernel(at))

    start = time.perf_counter()
    model = Process().to(sys.argv[2])
    likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(50):
        optimizer.zero_grad()
        (-likelihood(model(x), y)).backward()
        optimizer.step()
    model.eval()
    with torch.no_grad(), gpytorch.settings.fast_pred_var():
        predicted = model.likelihood(model(x_test))
        squares, variances = (predicted.mean - y_test).square(), predicted.variance
        nll = float((squares / variances + torch.log(2 * np.pi * variances)).mean() / 2)
    return {
        "seconds": time.perf_counter() - start,
        "rmse": float(squares.mean().sqrt()),
        "nll": nll,
    }


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):  # KeOps tells of its compiling
        report = globals()[sys.argv[1]](*sys.argv[3:])
    print(json.dumps(report))
