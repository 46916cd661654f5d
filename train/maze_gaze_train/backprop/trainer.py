"""The training loop's body: unroll a network on fresh mazes, score it by the paper's objective, update."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.networks import NETWORKS, NetworkAgent, Output, PaperNetwork, Tracer
from maze_gaze_agents.registry import card_of, load_for_any_fovea
from maze_gaze_env.field import Field
from maze_gaze_train.backprop.curriculum import Curriculum
from maze_gaze_train.backprop.losses import Errors, distance_loss, squared_loss
from maze_gaze_train.backprop.mazes import Batch
from maze_gaze_train.backprop.tying import Tied, Untied
from maze_gaze_train.recipes import Backprop
from maze_gaze_train.trainer import Trainer

_WARMUP = 30  # iterations


class BackpropTrainer(Trainer):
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
        self.curriculum, self.rng = Curriculum(recipe, self.device), torch.Generator(self.device)
        self.bfloat16 = recipe.bfloat16 and isinstance(self.network, PaperNetwork) and _has_bfloat16(self.device)
        self.look = self._compiled() if recipe.compile else self.network.look
        self.running = torch.zeros(2, device=self.device)  # the loss, and the last step's error

    def step(self, iteration: int, progress: float) -> None:
        recipe, host = self.recipe, np.random.default_rng([self.recipe.seed, iteration, 1])
        self.rng.manual_seed(int(host.integers(2**63)))
        self.curriculum.advance(iteration, progress)
        batch, steps = self.curriculum.episodes(progress, host, self.rng)

        errors, loss = self._backward(batch, steps, progress)
        if isinstance(self.network, Tracer) and not self._gradients_are_finite():
            with self.network.in_float64():
                errors, loss = self._backward(batch, steps, progress)
        if recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.weights.free(), recipe.clip, foreach=True)
        schedule = min(1, (iteration + 1) / _WARMUP, (1 - progress) * 1.4) if recipe.decay else 1
        self.optimizer.param_groups[0]["lr"] = recipe.learning_rate * schedule
        try:
            self.optimizer.step()
        except torch.linalg.LinAlgError:  # the preconditioner met NaN first
            loss = loss * torch.nan
        self.weights.write()

        self.curriculum.record(last_errors := errors.last(recipe.objective))
        self.running.lerp_(torch.stack([loss.detach(), last_errors.mean()]), 0.05)
        self.glimpses += recipe.batch * steps

    def _backward(self, batch: Batch, steps: int, progress: float) -> tuple[Errors, Tensor]:
        finishing = progress >= 1 - self.recipe.squared_share
        damping = 1.0 if finishing else self.recipe.gaze_gradient
        errors = self._unroll(self.look, batch, steps, self.curriculum.noise(progress), damping)
        loss = (squared_loss if finishing else distance_loss)(errors, self.recipe)
        self.weights.zero_grad()
        loss.backward()
        self.weights.collect()
        return errors, loss

    def _gradients_are_finite(self) -> bool:
        gradients = [weight.grad for weight in self.weights.free() if weight.grad is not None]
        return bool(torch.nn.utils.get_total_norm(gradients).isfinite())

    def _unroll(self, look: Callable[..., Output], batch: Batch, steps: int, noise: float, damping: float) -> Errors:
        epsilon = noise * torch.randn(steps, *batch.images.shape, generator=self.rng, device=self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            outputs = unroll(look, batch, epsilon, self.network.field, damping)
        return Errors.of(batch, outputs)

    def _compiled(self) -> Callable[..., Output]:
        """Compile now, so that none of a budget in minutes goes on it."""
        look = torch.compile(self.network.look, dynamic=False)
        batch = self.curriculum.mazes.sample(self.recipe.batch, np.random.default_rng(0), self.rng)
        try:
            squared_loss(self._unroll(look, batch, steps=3, noise=1, damping=1), self.recipe).backward()
        except torch._dynamo.exc.ShortenTraceback:  # the backend's failures: no working compiler
            return self.network.look
        return look

    def _start_from(self, name: str) -> None:
        card = card_of(name, self.recipe.eye)
        if card.get("kind") != "network" or card.get("network") != self.recipe.network:
            raise ValueError(f"cannot start from {name}: it is not a {self.recipe.network} network")
        if self.recipe.network == "paper" and card.get("size") != self.recipe.size:
            raise ValueError(f"cannot start from {name}: it is for mazes of {card.get('size')} cells a side")
        if self.recipe.objective == "exit" and card["objective"] != "exit":
            raise ValueError(f"EXIT may not start from {name}, which has been shown the path")
        self.network.load_state_dict(load_for_any_fovea(name, self.recipe.eye).network.state_dict())

    def figures(self) -> dict[str, float]:
        loss, error = self.running.tolist()
        return {"loss": loss, "last_error_px": error, "unroll": self.curriculum.level}

    def state_dict(self) -> dict[str, Any]:
        parts = {"weights": self.weights.state_dict(), "optimizer": self.optimizer.state_dict()}
        return parts | {"level": self.curriculum.level, "mastery": self.curriculum.mastery, "running": self.running}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.weights.load_state_dict(state["weights"])
        self.weights.write()
        self.optimizer.load_state_dict(state["optimizer"])
        self.curriculum.level, self.curriculum.mastery = state["level"], state["mastery"].to(self.device)
        self.running = state["running"].to(self.device)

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
