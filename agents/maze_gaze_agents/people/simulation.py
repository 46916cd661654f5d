"""Li et al.'s theory as a model of people: a hidden ball runs the believed path, and the eyes follow it.

The ball's place is counted in effort: a cell of path is 1, and a turn adds `turn_cost`. It is in one of some evenly
spaced states, or else has arrived at the exit. The forward algorithm keeps the chance of each of those states,
given the fixations so far, so every density is exact.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import conv1d, pad

from maze_gaze_agents.core.durations import DURATIONS
from maze_gaze_agents.models.fixation import USUAL_SECONDS, Fixation
from maze_gaze_agents.models.mixture import Mixture
from maze_gaze_agents.models.model import Model, Parameter
from maze_gaze_agents.observers.believed_path import BelievedPath
from maze_gaze_env.task.field import CELLS_PER_STEP, PIXELS_PER_CELL

_EFFORT_A_STATE = 1.13  # if states fell on cells, the likelihood would have a false peak at each whole `turn_cost`
_MOVES = torch.arange(-11.0, 23.0)  # of the ball in one fixation, in states
_STRAYING = 4
_SMOOTHING_REACH = 15  # cells
_LOG_DURATIONS = torch.tensor(DURATIONS).log().float()
_WIDTH_PER_SPREAD = math.sqrt(1.5) / math.pi  # of a logistic bump, for its root-mean-square distance
_TINY = 1e-12


class Simulation(Model):
    uses_torch = True

    speed = Parameter(22, 2, 80, "cells/s", "The ball's median speed, in a fixation of 250 ms")
    real_time = Parameter(0.3, -0.5, 1.5, "exponent", "How its advance grows with a fixation's duration: 1 is in step")
    unsteadiness = Parameter(0.25, 0.03, 1, "log units", "The spread of its advance")
    turn_cost = Parameter(1.3, 0, 6, "cells", "The path that it could have run in the time of a turn")
    momentum = Parameter(0.2, -0.5, 1, "log units", "How much faster it goes on, after running further than expected")
    late_start = Parameter(0.2, 0, 1, "chance", "That it has not started when the first fixation ends")
    slow_start = Parameter(0.8, 0.2, 2, "ratio", "Of its first advance to a later one")
    slip = Parameter(0.03, 0, 0.5, "chance", "That it goes back, to run a stretch again")

    smoothing = Parameter(1.5, 0.3, 5, "cells", "The length of path over which the eyes' aim is averaged")
    undershoot = Parameter(0.05, -0.3, 0.6, "share", "Of a saccade, by which it falls short")
    error_kept = Parameter(0.5, 0, 1, "share", "Of the last miss, which the next saccade repeats")
    scatter = Parameter(0.8, 0.1, 4, "px", "The width of the noise on any saccade")
    motor_noise = Parameter(0.1, 0, 0.5, "share", "Of a saccade's length on an axis, which adds to that width")
    miss_noise = Parameter(0.15, 0, 1, "share", "Of the last miss, which adds to it too")
    stray = Parameter(0.05, 0, 0.5, "chance", "That a saccade strays, with four times the scatter")

    duration = Parameter(0.22, 0.05, 1, "s", "A fixation's median duration while the ball runs")
    duration_spread = Parameter(0.22, 0.03, 1, "log units", "The spread of those durations")
    dwell = Parameter(1.7, 0.3, 5, "ratio", "How much longer a fixation lasts while the ball is at either end")
    dwell_spread = Parameter(0.3, 0.03, 1, "log units", "The spread of these")
    stop_distance = Parameter(5, 0.5, 50, "px", "From the exit, over which the chance of stopping falls by 1/e")

    def observe(self, now: Fixation) -> None:
        """Where the gaze has landed is evidence on where the ball was."""
        if now.index == 0:
            self.running = torch.ones(len(now.gaze), 1)  # (n, states)
            self.arrived = torch.zeros(len(now.gaze), 1)
            self.haste = torch.zeros(len(now.gaze), 1)
            self.miss = now.gaze - now.entrance
            return
        ball = self.next_fixation.posterior(now.gaze).unflatten(1, (2, -1)).sum(1)  # stray or not
        self.running = ball[:, :-1]
        self.arrived = ball[:, -1:]
        self.miss = now.gaze - (ball[..., None] * self.aims).sum(1)

        further_than_expected = (self.running - self.ball[:, :-1]) @ torch.arange(ball.shape[1] - 1.0)[:, None]
        is_under_way = (1 - self.arrived - self.ball[:, -1:]).clamp(min=0)
        self.haste = self.haste + is_under_way * (further_than_expected / CELLS_PER_STEP).tanh()

    def duration_priority(self, now: Fixation) -> Tensor:
        """Log-logistic, round one median while the ball runs and another while it rests."""
        at_rest = torch.ones_like(self.arrived) if now.index == 0 else self.arrived
        usual = _logistic(_LOG_DURATIONS - self.duration.log(), self.duration_spread)
        dwelling = _logistic(_LOG_DURATIONS - (self.duration * self.dwell).log(), self.dwell_spread)
        return torch.lerp(usual, dwelling, at_rest).clamp(min=_TINY).log()

    def priority(self, now: Fixation) -> Mixture:
        self.effort = self._effort(now.path)
        self.ball = self._after_running(now, to_the_exit=self.effort[:, -1:])
        on_cells = torch.cat([self._smoothed(now.path), now.path.spread[..., None]], 2)
        on_states, doubt = self.on_states(on_cells).split([2, 1], 2)
        self.aims = torch.cat([on_states[:, :-1], now.path.exit[:, None]], 1)

        target = self.aims + self.error_kept * self.miss[:, None]
        saccade = target - now.gaze[:, None]
        landing = target - self.undershoot * saccade

        from_length = self.motor_noise**2 * saccade.square()
        from_miss = self.miss_noise**2 * self.miss.square().sum(1)[:, None, None]
        added = from_length + from_miss + (_WIDTH_PER_SPREAD * doubt) ** 2
        widths = torch.cat([self.scatter**2 + added, (_STRAYING * self.scatter) ** 2 + added], 1).sqrt()
        weights = torch.cat([(1 - self.stray) * self.ball, self.stray * self.ball], 1)
        self.next_fixation = Mixture((weights + _TINY).log(), landing.repeat(1, 2, 1), widths)
        return self.next_fixation

    def stop_chance(self, now: Fixation) -> Tensor:
        """People stop once the ball has arrived and their eyes are near it."""
        from_the_exit = (now.gaze - now.path.exit).norm(dim=1)
        return self.ball[:, -1].clamp(0, 1) * (-from_the_exit / self.stop_distance).exp()

    def maps(self, now: Fixation) -> dict[str, Tensor]:
        blurred = Mixture((self.ball + _TINY).log(), self.aims, torch.full_like(self.aims, 0.4))
        return {"its ball": blurred.log_map(now.grid).exp()}

    def on_states(self, on_cells: Tensor) -> Tensor:
        """After `priority`: values (n, cells, k) of the path's cells, interpolated at the states (n, states + 1, k)."""
        effort = self.effort
        states = torch.arange(self.ball.shape[1] - 1.0).repeat(len(effort), 1)
        later = torch.searchsorted(effort.detach(), states, right=True).clamp(max=effort.shape[1] - 1)
        start = effort.gather(1, later - 1)
        share = ((states - start) / (effort.gather(1, later) - start).clamp(min=1e-3)).clamp(0, 1)
        running = torch.lerp(_at(on_cells, later - 1), _at(on_cells, later), share[..., None])
        return torch.cat([running, on_cells[:, -1:]], 1)

    def _effort(self, path: BelievedPath) -> Tensor:
        """(n, cells), in states, that it takes to reach each cell. A turn is paid for on leaving it."""
        bends = path.points.diff(n=2, dim=1).square().sum(2) / (2 * PIXELS_PER_CELL**2)  # 1 at a sure turn
        turns = pad(bends * (1 - path.has_ended[:, 1:-1]), (1, 0))
        each_step = 1 - path.has_ended[:, :-1] + self.turn_cost * turns
        return pad(each_step.cumsum(1), (1, 0)) / _EFFORT_A_STATE

    def _after_running(self, now: Fixation, to_the_exit: Tensor) -> Tensor:
        """(n, states + 1): the chance of each state as the fixation ends, and last that of having arrived."""
        states = max(int(to_the_exit.max()) + 1, self.running.shape[1])
        back = int(-_MOVES[0])
        ahead = int(_MOVES[-1])
        before = pad(self.running, (ahead + back, states - self.running.shape[1] + back))
        moved = conv1d(before[None], self._chances_of_moves(now).flip(1)[:, None], groups=len(before))[0]
        from_the_entrance = torch.cat([moved[:, : back + 1].sum(1, keepdim=True), moved[:, back + 1 :]], 1)

        is_short_of_the_exit = (to_the_exit - torch.arange(states)).clamp(0, 1)
        running = from_the_entrance.clamp(min=0) * is_short_of_the_exit
        return torch.cat([running, (1 - running.sum(1, keepdim=True)).clamp(min=0)], 1)

    def _chances_of_moves(self, now: Fixation) -> Tensor:
        """(n, moves). An advance is log-logistic, and so is a slip."""
        advance = self.speed * USUAL_SECONDS * (now.duration[:, None] / USUAL_SECONDS) ** self.real_time
        if now.index == 0:
            advance = advance * self.slow_start
        else:
            advance = advance * (self.momentum * self.haste / math.sqrt(now.index)).exp()

        distance = _EFFORT_A_STATE * _MOVES.abs().clamp(min=1)
        how_far = _logistic((distance / advance).log(), self.unsteadiness) / distance + _TINY
        onward = how_far * (_MOVES > 0)
        backward = how_far * (_MOVES < 0)
        moving = torch.lerp(_normalised(onward), _normalised(backward), self.slip)
        if now.index == 0:
            return torch.lerp(moving, (_MOVES == 0).float(), self.late_start)
        return moving

    def _smoothed(self, path: BelievedPath) -> Tensor:
        """(n, cells, 2): a Gaussian average along the path, which cuts its corners."""
        cells = path.points.shape[1]
        reach = torch.arange(-_SMOOTHING_REACH, _SMOOTHING_REACH + 1)
        neighbours = (torch.arange(cells)[:, None] + reach).clamp(0, cells - 1)
        weights = (-((reach / self.smoothing) ** 2) / 2).clamp(min=-30).softmax(0).expand(neighbours.shape)
        return torch.zeros(cells, cells).scatter_add(1, neighbours, weights) @ path.points


def _logistic(offset: Tensor, width: Tensor) -> Tensor:
    """Its density."""
    z = offset / width
    return z.sigmoid() * (-z).sigmoid() / width


def _normalised(weights: Tensor) -> Tensor:
    return weights / weights.sum(1, keepdim=True)


def _at(values: Tensor, cells: Tensor) -> Tensor:
    return values.take_along_dim(cells[..., None], 1)
