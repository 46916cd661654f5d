"""SceneWalk

The original model at G = 128 in float64, on 64 simulated scanpaths of 6 to 14 fixations, on all cores. The peer is
the same equations in plain NumPy with separable Gaussians, which uses one.
"""

import sys

import numpy as np

from maze_gaze_agents.scenewalk import Grid, Parameters, SceneWalk
from speed_cases import best_of, in_fresh_process

GRID = Grid(x=(0, 33), y=(0, 25))
MODEL = SceneWalk(GRID, Parameters(gamma=1.3))


def norm(values):
    return values / values.sum()


def blob(cell, sigma):
    offsets = np.arange(GRID.size) - cell[:, None]
    widths = sigma * GRID.cells_per_degree[:, None]
    across, down = np.exp(-((offsets / widths) ** 2) / 2)
    return np.outer(down, across)


def relax(current, target, omega, seconds):
    return target + np.exp(-omega * seconds) * (current - target)


def plain_numpy(saliency, xy, durations):
    theta = MODEL.parameters
    cells = GRID.to_cells(xy)
    attention = np.full(saliency.shape, 2.0**-63)
    inhibition = attention

    for cell, (next_column, next_row), seconds in zip(cells[:-1], cells[1:], durations[:-1], strict=True):
        attention = relax(attention, norm(saliency * blob(cell, theta.sigma_attention)), theta.omega_attention, seconds)
        inhibition = relax(inhibition, norm(blob(cell, theta.sigma_inhibition)), theta.omega_inhibition, seconds)
        u = norm(attention**theta.lambda_) - theta.inhibition_strength * norm(inhibition**theta.gamma)
        potential = np.maximum(u, 0)
        share = potential[next_row, next_column] / potential.sum()
        yield np.log2((1 - theta.zeta) * share + theta.zeta / GRID.size**2)


def data(n):
    """Saliencies, scanpaths and durations."""
    rng = np.random.default_rng(0)
    scanpaths = [rng.uniform((0, 0), GRID.extent, (length, 2)) for length in rng.integers(6, 15, n)]
    saliency = GRID.density(np.vstack(scanpaths[:9]))
    durations = [np.full(len(xy), 0.25) for xy in scanpaths]
    return [saliency] * n, scanpaths, durations


def with_gradient(arguments):
    MODEL.gradients(*arguments, MODEL.switches.fittable)


def peak_megabytes(n):
    lines = [
        f"import sys; sys.path[:0] = {sys.path[:1]}",
        "from speed_cases.scenewalk import data, with_gradient",
        f"with_gradient(data({n}))",
    ]
    _, megabytes = in_fresh_process("\n".join(lines))
    return megabytes


def rows():
    arguments = data(64)
    trials = list(zip(*arguments, strict=True))
    fixations = sum(len(xy) - 1 for _, xy, _ in trials)
    assert np.allclose(list(plain_numpy(*trials[0])), MODEL.log_likelihood(*trials[0]))
    cases = {
        "Plain NumPy": lambda: [list(plain_numpy(*trial)) for trial in trials],
        "Likelihood": lambda: MODEL.log_likelihoods(*arguments),
        "Likelihood, one scanpath a call": lambda: [MODEL.log_likelihood(*trial) for trial in trials],
        "Likelihood with gradient": lambda: with_gradient(arguments),
    }
    times = dict(zip(cases, best_of(4, *cases.values()), strict=True))

    yield "", "Measured", "Speed against NumPy's likelihood"
    for name, time in times.items():
        yield name, f"{1000 * time / fixations:.2f} ms a fixation", f"{times['Plain NumPy'] / time:.1f}×"
    yield "Peak memory with gradient, 640 scanpaths", f"{peak_megabytes(640):.0f} MB", ""
