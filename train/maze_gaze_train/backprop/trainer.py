"""The training loop's body: unroll a network on fresh mazes, score it by the paper's objective, update."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents import load_agent
from maze_gaze_agents.networks import NETWORKS, NetworkAgent, Output, PaperNetwork, Tracer
from maze_gaze_agents.registry import card_of
from maze_gaze_env.field import CELLS_PER_STEP, EXIT_RADIUS, Field
from maze_gaze_env.rewards import OBJECTIVES
from maze_gaze_train.backprop.mazes import Batch, MazeSource
from maze_gaze_train.backprop.tying import Tied, Untied
from maze_gaze_train.recipes import Backprop

_MASTERY = 0.7  # the share of episodes that must end within the exit's radius of their target
_JUDGE_EVERY = 20  # iterations
_BACKWARD_SHARE = 0.7  # of an EXIT run, in which episodes begin part of the way along the path
_LOST_WEIGHT = 0.05
_WARMUP = 30  # iterations


class BackpropTrainer:
    def __init__(self, recipe: Backprop) -> None:
        self.recipe, self.device, self.glimpses = recipe, _device(recipe.device), 0
        self.network = NETWORKS[recipe.network](recipe.eye, recipe.size)
        if recipe.init:
            self._start_from(recipe.init)
        if recipe.symmetric and isinstance(self.network, PaperNetwork):
            self.weights: Untied = Tied(self.network, trained=bool(recipe.init))
            self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        else:
            self.weights = Untied(self.network)
        self.weights.to(self.device).write()
        self.optimizer = _optimizer(recipe, self.weights.free())
        self.mazes, self.rng = MazeSource(recipe.size, self.device), torch.Generator(self.device)
        self.bfloat16 = recipe.bfloat16 and isinstance(self.network, PaperNetwork) and _has_bfloat16(self.device)
        self.look = self._compiled() if recipe.compile else self.network.look
        self.level = 1 if recipe.curriculum and not recipe.init else recipe.steps
        self.running = torch.zeros(3, device=self.device)  # loss, last step's error, mastery

    def step(self, iteration: int, progress: float) -> None:
        recipe, host = self.recipe, np.random.default_rng([self.recipe.seed, iteration, 1])
        self.rng.manual_seed(int(host.integers(2**63)))
        finishing = progress >= 1 - recipe.squared_share
        batch, steps = self._episodes(iteration, progress, host)

        damping = 1.0 if finishing else recipe.gaze_gradient
        outputs = self._unroll(self.look, batch, self._noise(batch, steps, progress), damping)
        loss, last_error = self._loss(batch, outputs, finishing)

        self.weights.zero_grad()
        loss.backward()
        self.weights.collect()
        if recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.weights.free(), recipe.clip, foreach=True)
        schedule = min(1, (iteration + 1) / _WARMUP, (1 - progress) * 1.4) if recipe.decay else 1
        self.optimizer.param_groups[0]["lr"] = recipe.learning_rate * schedule
        try:
            self.optimizer.step()
        except torch.linalg.LinAlgError:  # the preconditioner met NaN first
            loss = loss * torch.nan
        self.weights.write()

        mastery = (last_error <= EXIT_RADIUS).float().mean()
        self.running.lerp_(torch.stack([loss.detach(), last_error.mean(), mastery]), 1 / _JUDGE_EVERY)
        self.glimpses += recipe.batch * steps

    def _unroll(self, look: Callable[..., Output], batch: Batch, noise: Tensor, damping: float) -> list[Output]:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            return unroll(look, batch, noise, self.network.field, damping)

    def _compiled(self) -> Callable[..., Output]:
        """Compile now, so that none of a budget in minutes goes on it."""
        look = torch.compile(self.network.look, dynamic=False)
        batch = self.mazes.sample(self.recipe.batch, np.random.default_rng(0), self.rng)
        try:
            self._loss(batch, self._unroll(look, batch, self._noise(batch, 3, 1), 1), finishing=True)[0].backward()
        except torch._dynamo.exc.ShortenTraceback:  # the backend's failures: no working compiler
            return self.network.look
        return look

    def _episodes(self, iteration: int, progress: float, host: np.random.Generator) -> tuple[Batch, int]:
        """Mazes, and how many steps to unroll."""
        recipe = self.recipe
        batch = self.mazes.sample(recipe.batch, host, self.rng)
        if not recipe.curriculum:
            return batch, recipe.steps
        if iteration % _JUDGE_EVERY == 0 and self.level < recipe.steps:
            overdue = progress > 0.3 + 0.4 * self.level / recipe.steps
            if overdue or self.running[2] > _MASTERY:
                self.level += 1
                self.running[2] = 0
        backward = recipe.objective == "exit" and progress < _BACKWARD_SHARE
        # Most balls arrive by step 7, so the longest unrolls are needed only now and then.
        fewest = recipe.steps // 2 if backward or recipe.objective == "sim" else 3 * recipe.steps // 4
        steps = min(self.level, int(host.integers(fewest, recipe.steps, endpoint=True)) or 1)
        if backward:
            most = (CELLS_PER_STEP - (self.level < recipe.steps)) * steps
            cells = torch.randint(most // 2, most + 1, (recipe.batch,), generator=self.rng, device=self.device)
            batch = batch.last_cells(cells)
        return batch, steps

    def _noise(self, batch: Batch, steps: int, progress: float) -> Tensor:
        noise = torch.randn(steps, *batch.images.shape, generator=self.rng, device=self.device)
        first, full = self.recipe.first_noise, self.network.fovea.fovea.noise
        if first is None or full < 2 * first:
            return noise
        return noise * float(np.interp(progress, [0 if self.recipe.init else 0.2, 0.5], [first / full, 1]))

    def _loss(self, batch: Batch, outputs: list[Output], finishing: bool) -> tuple[Tensor, Tensor]:
        """The loss, and each episode's error at its last step."""
        gaze, ball = torch.stack([out.gaze for out in outputs]), torch.stack([out.ball for out in outputs])
        recipe, weights = self.recipe, OBJECTIVES[self.recipe.objective]
        cells = CELLS_PER_STEP * torch.arange(1, len(gaze) + 1, device=self.device)
        true_ball = batch.paths[:, cells.clamp(max=batch.paths.shape[1] - 1)].transpose(0, 1)
        from_exit, from_ball = (gaze - batch.paths[:, -1]).square().sum(2), (ball - true_ball).square().sum(2)
        last_error = (from_ball if weights.ball else from_exit)[-1].detach().sqrt()
        if finishing:
            return (weights.gaze * from_exit + weights.ball * from_ball).mean() / 2, last_error

        # Distance, softened within a pixel, with the root of the weights that squared errors have.
        lateness = (cells / cells[-1])[:, None] ** recipe.late_exit
        loss = weights.gaze**0.5 * lateness * (from_exit + 1).sqrt() + weights.ball**0.5 * (from_ball + 1).sqrt()
        if weights.ball and recipe.lost:
            lost = torch.cat([torch.zeros_like(from_ball[:1]), from_ball[:-1]]) > recipe.lost**2
            loss = torch.where(lost, _LOST_WEIGHT * loss, loss)
        if weights.ball and isinstance(self.network, Tracer):  # its features are a map of the ball
            x, y = (true_ball / 2).long().unbind(2)
            chance = (
                torch.stack([out.features for out in outputs]).flatten(2).gather(2, (y * recipe.size + x)[..., None])
            )
            loss = 0.1 * loss - chance[..., 0].clamp(min=1e-20).log()
        # Beyond the field nothing is seen, so no other gradient would bring the gaze back.
        astray = (gaze - self.network.field.clip(gaze)).abs().sum(2)
        return (loss + 0.1 * astray).mean(), last_error

    def _start_from(self, name: str) -> None:
        card = card_of(name, self.recipe.eye)
        if card.get("network") != self.recipe.network or card["size"] != self.recipe.size:
            raise ValueError(f"cannot start from {name}: it is another network, or for another size")
        if self.recipe.objective == "exit" and card["objective"] != "exit":
            raise ValueError(f"EXIT may not start from {name}, which has been shown the path")
        self.network.load_state_dict(load_agent(name, self.recipe.eye).network.state_dict())

    def figures(self) -> dict[str, float]:
        loss, error, _ = self.running.tolist()
        return {"loss": loss, "last_error_px": error, "unroll": self.level}

    def state_dict(self) -> dict[str, Any]:
        parts = {"weights": self.weights.state_dict(), "optimizer": self.optimizer.state_dict()}
        return parts | {"level": self.level, "running": self.running}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.weights.load_state_dict(state["weights"])
        self.weights.write()
        self.optimizer.load_state_dict(state["optimizer"])
        self.level, self.running = state["level"], state["running"].to(self.device)

    def agent(self) -> NetworkAgent:
        network = NETWORKS[self.recipe.network](self.recipe.eye, self.recipe.size)
        network.load_state_dict(self.network.state_dict())
        return NetworkAgent(network, simulates_ball=self.recipe.objective != "exit")

    def export(self) -> tuple[dict[str, Any], Mapping[str, Tensor]]:
        recipe = self.recipe
        card: dict[str, Any] = {
            "kind": "network",
            "network": recipe.network,
            "objective": recipe.objective,
            "size": recipe.size,
        }
        if recipe.init:
            card["started_from"] = card_of(recipe.init, recipe.eye)
        return card, self.network.state_dict()


def unroll(
    look: Callable[..., Output], batch: Batch, noise: Tensor, field: Field, gaze_gradient: float = 1.0
) -> list[Output]:
    """Each step's output, for standard normal `noise` (steps, n, 1, side, side)."""
    entrance = batch.paths[:, 0].contiguous()
    gaze, memory, outputs = entrance.clone(), None, []
    for epsilon in noise:
        output = look(batch.images, gaze, entrance, epsilon, memory)
        outputs.append(output)
        # The eye stays in the field, as in the environment.
        gaze = field.clip(output.gaze.detach()) + gaze_gradient * (output.gaze - output.gaze.detach())
        memory = output.memory
    return outputs


def _optimizer(recipe: Backprop, parameters: list[torch.nn.Parameter]) -> torch.optim.Optimizer:
    if recipe.optimizer == "adam":
        return torch.optim.Adam(parameters, fused=True)
    from pytorch_optimizer import SOAP

    return SOAP(parameters, betas=(0.95, 0.99), weight_decay=0, precondition_frequency=30)


def _device(name: str) -> torch.device:
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise ValueError(f"unknown device {name!r}: choose cpu or cuda")
    if name != "cpu" and not torch.cuda.is_available():
        raise ValueError("--device cuda needs a GPU and a CUDA build of torch, and this machine has not both")
    return torch.device(name)


def _has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
