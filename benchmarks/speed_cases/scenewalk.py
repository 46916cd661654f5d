"""SceneWalk

The original model at G = 128 in float64, on 64 simulated scanpaths of 6 to 14 fixations, on all cores. The peer is
the same equations in plain NumPy with separable Gaussians, which uses one.
"""

import sys

import numpy as np
import torch

from maze_gaze_agents.scenewalk import Grid, Parameters, SceneWalk
from speed_cases import best_of, in_fresh_process

MODEL = SceneWalk(Grid((0, 33), (0, 25)), Parameters(gamma=1.3))


def plain_numpy(saliency, xy, durations):
    p, cells, axis = MODEL.parameters, MODEL.grid.to_cells(xy), np.arange(128)
    attention = inhibition = np.full(saliency.shape, 2.0**-63)

    def norm(x):
        return x / x.sum()

    def blob(cell, sigma):
        across, down = np.exp(-(((axis - cell[:, None]) / (sigma / MODEL.grid.extent[:, None] * 128)) ** 2) / 2)
        return np.outer(down, across)

    for cell, following, seconds in zip(cells, cells[1:], durations, strict=False):
        target = norm(saliency * blob(cell, p.sigma_attention))
        attention = target + np.exp(-p.omega_attention * seconds) * (attention - target)
        target = norm(blob(cell, p.sigma_inhibition))
        inhibition = target + np.exp(-p.omega_inhibition * seconds) * (inhibition - target)
        u = np.maximum(norm(attention**p.lambda_) - p.inhibition_strength * norm(inhibition**p.gamma), 0)
        yield np.log2((1 - p.zeta) * u[following[1], following[0]] / u.sum() + p.zeta / 128**2)


def data(n):
    rng = np.random.default_rng(0)
    scanpaths = [rng.uniform((0, 0), (33, 25), (k, 2)) for k in rng.integers(6, 15, n)]
    return [MODEL.grid.density(np.vstack(scanpaths[:9]))] * n, scanpaths, [np.full(len(xy), 0.25) for xy in scanpaths]


def with_gradient(arguments):
    free = {name: torch.tensor(float(getattr(MODEL.parameters, name))).double() for name in MODEL.switches.fittable}
    for _, bits in MODEL.batches(*arguments, {name: value.requires_grad_() for name, value in free.items()}):
        bits.sum().backward()


def rows():
    arguments = data(64)
    scanpaths = list(zip(*arguments, strict=True))
    assert np.allclose(list(plain_numpy(*scanpaths[0])), MODEL.log_likelihood(*scanpaths[0]))
    cases = {
        "Plain NumPy": lambda: [list(plain_numpy(*scanpath)) for scanpath in scanpaths],
        "Likelihood": lambda: MODEL.log_likelihoods(*arguments),
        "Likelihood, one scanpath a call": lambda: [MODEL.log_likelihood(*scanpath) for scanpath in scanpaths],
        "Likelihood with gradient": lambda: with_gradient(arguments),
    }
    times, fixations = best_of(4, *cases.values()), sum(len(xy) - 1 for xy in arguments[1])
    yield "", "Measured", "Speed against NumPy's likelihood"
    for name, time in zip(cases, times, strict=True):
        yield name, f"{1000 * time / fixations:.2f} ms a fixation", f"{times[0] / time:.1f}×"
    for n in (64, 640):
        code = (
            f"import sys; sys.path[:0] = {sys.path[:1]}\nfrom speed_cases.scenewalk import *; with_gradient(data({n}))"
        )
        yield f"Peak memory with gradient, {n} scanpaths", f"{in_fresh_process(code)[1]:.0f} MB", ""
