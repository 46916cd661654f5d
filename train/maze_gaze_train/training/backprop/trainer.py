"""The training loop's body: unroll a network on fresh mazes, score it by the paper's objective, update."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.core.cards import NetworkCard
from maze_gaze_agents.networks import GazeNetwork, NetworkAgent
from maze_gaze_agents.registry import card_of, load_nearest
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.training.backprop.curriculum import Curriculum
from maze_gaze_train.training.backprop.losses import distance_loss, squared_loss
from maze_gaze_train.training.backprop.mazes import Batch
from maze_gaze_train.training.backprop.settings import Backprop
from maze_gaze_train.training.backprop.unroll import Errors, Look, unroll
from maze_gaze_train.training.backprop.weights import TiedWeights, Weights, from_version_1
from maze_gaze_train.training.trainer import Trainer

_WARMUP = 30  # iterations
_DECAY_SLOPE = 1.4  # so the learning rate starts to fall 1 / 1.4 of the run before its end
_RUNNING_WEIGHT = 0.05  # of the latest update, in the running figures


class BackpropTrainer(Trainer):
    def __init__(self, recipe: Backprop) -> None:
        self.recipe = recipe
        self.device = _device(recipe.device)
        self.glimpses = 0
        self.network = self._new_network()
        self.started_from = None if recipe.init is None else self._start_from(recipe.init)

        self.learnt = self._weights_to_learn()
        self.learnt.refresh()
        self.optimizer = _optimizer(recipe, self.learnt.free)
        self.curriculum = Curriculum(recipe, self.device)
        self.rng = torch.Generator(self.device)
        self.bfloat16 = recipe.bfloat16 and self.network.suits_bfloat16 and _has_bfloat16(self.device)
        self.look = self._compiled() if recipe.compile else self.network.look
        self.running = torch.zeros(2, device=self.device)  # the loss, and the last step's error

    def step(self, iteration: int, progress: float) -> None:
        recipe = self.recipe
        host_rng = np.random.default_rng([recipe.seed, iteration, 1])
        self.rng.manual_seed(int(host_rng.integers(2**63)))
        self.curriculum.advance(iteration, progress)
        batch, steps = self.curriculum.episodes(progress, host_rng, self.rng)

        errors, loss = self._backward(batch, steps, progress)
        more_precisely = self.network.more_precisely()
        if more_precisely is not None and not self.learnt.gradients_are_finite():
            with more_precisely:
                errors, loss = self._backward(batch, steps, progress)

        if recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.learnt.free, recipe.clip, foreach=True)
        self.optimizer.param_groups[0]["lr"] = self._learning_rate(iteration, progress)
        try:
            self.optimizer.step()
        except torch.linalg.LinAlgError:  # the preconditioner met NaN first
            loss = loss * torch.nan
        self.learnt.refresh()

        last_errors = errors.last(recipe.objective)
        self.curriculum.record(last_errors)
        self.running.lerp_(torch.stack([loss.detach(), last_errors.mean()]), _RUNNING_WEIGHT)
        self.glimpses += recipe.batch * steps

    def figures(self) -> dict[str, float]:
        loss, error = self.running.tolist()
        return {"loss": loss, "last_error_px": error, "unroll": self.curriculum.level}

    def state_dict(self) -> dict[str, Any]:
        return {
            "free": self.learnt.holder.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "level": self.curriculum.level,
            "mastery": self.curriculum.mastery,
            "running": self.running,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if "free" not in state:
            state = from_version_1(state, self.learnt.holder)
        self.learnt.holder.load_state_dict(state["free"])
        self.learnt.refresh()
        self.optimizer.load_state_dict(state["optimizer"])
        self.curriculum.level = state["level"]
        self.curriculum.mastery = state["mastery"].to(self.device)
        self.running = state["running"].to(self.device)

    def agent(self) -> NetworkAgent:
        on_the_host = self._new_network()
        on_the_host.load_state_dict(self.weights())
        return NetworkAgent(on_the_host, simulates_ball=self.recipe.objective != "exit")

    def card(self) -> NetworkCard:
        return NetworkCard(
            fovea=self.recipe.make_fovea().to_json(),
            network=self.recipe.network,
            objective=self.recipe.objective,
            size=self.recipe.size,
            started_from=self.started_from,
        )

    def weights(self) -> Mapping[str, Tensor]:
        return self.network.state_dict()

    def _new_network(self) -> GazeNetwork:
        return self.recipe.network_class()(self.recipe.make_fovea(), self.recipe.size)

    def _start_from(self, name: str) -> NetworkCard:
        recipe = self.recipe
        card = card_of(name, recipe.make_fovea())
        if not isinstance(card, NetworkCard) or card.network != recipe.network:
            raise UserError(f"cannot start from {name}: it is not a {recipe.network} network")
        if not recipe.suits_size(card.size):
            raise UserError(f"cannot start from {name}: it is for mazes of {card.size} cells a side")
        if recipe.objective == "exit" and card.objective != "exit":
            raise UserError(f"EXIT may not start from {name}, which has been shown the path")
        agent = load_nearest(name, recipe.make_fovea())
        assert isinstance(agent, NetworkAgent)
        self.network.load_state_dict(agent.network.state_dict())
        return card

    def _weights_to_learn(self) -> Weights:
        if self.recipe.symmetric and self.network.can_be_tied:
            twin = self.network.tied(trained=self.recipe.init is not None)
            return TiedWeights(self.network.to(self.device), twin.to(self.device))
        self.network.to(self.device)
        return Weights(self.network, holder=self.network)

    def _learning_rate(self, iteration: int, progress: float) -> float:
        if not self.recipe.decay:
            return self.recipe.learning_rate
        warming_up = (iteration + 1) / _WARMUP
        decaying = (1 - progress) * _DECAY_SLOPE
        return self.recipe.learning_rate * min(1, warming_up, decaying)

    def _backward(self, batch: Batch, steps: int, progress: float) -> tuple[Errors, Tensor]:
        noise = self.curriculum.noise(progress)
        if progress >= 1 - self.recipe.squared_share:
            errors = self._unroll(self.look, batch, steps, noise, gaze_gradient=1.0)
            loss = squared_loss(errors, self.recipe)
        else:
            errors = self._unroll(self.look, batch, steps, noise, self.recipe.gaze_gradient)
            loss = distance_loss(errors, self.recipe, self.network)
        self.learnt.backward(loss)
        return errors, loss

    def _unroll(self, look: Look, batch: Batch, steps: int, noise: float, gaze_gradient: float) -> Errors:
        epsilon = noise * torch.randn(steps, *batch.images.shape, generator=self.rng, device=self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            outputs = unroll(look, batch, epsilon, self.network.field, gaze_gradient)
        return Errors.of(batch, outputs)

    def _compiled(self) -> Look:
        """Compile now, so that none of a budget in minutes goes on it."""
        look = torch.compile(self.network.look, dynamic=False)
        batch = self.curriculum.mazes.sample(self.recipe.batch, np.random.default_rng(0), self.rng)
        try:
            errors = self._unroll(look, batch, steps=3, noise=1, gaze_gradient=1)
            squared_loss(errors, self.recipe).backward()
        except torch._dynamo.exc.ShortenTraceback:  # the backend's failures: no working compiler
            return self.network.look
        return look


def _optimizer(recipe: Backprop, parameters: list[torch.nn.Parameter]) -> torch.optim.Optimizer:
    if recipe.optimizer == "adam":
        return torch.optim.Adam(parameters, fused=True)
    from pytorch_optimizer import SOAP

    return SOAP(parameters, betas=(0.95, 0.99), weight_decay=0, precondition_frequency=30)


def _device(name: str) -> torch.device:
    if not re.fullmatch(r"(cpu|cuda)(:\d+)?", name):
        raise UserError(f"unknown device {name!r}: choose cpu or cuda")
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise UserError("--device cuda needs a GPU and a CUDA build of torch, and this machine has not both")
    return torch.device(name)


def _has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
