"""The training loop's body: unroll a network on fresh mazes, score it by its objective, update."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.core.cards import NetworkCard
from maze_gaze_agents.core.own_code import without_module
from maze_gaze_agents.differentiable.devices import as_device, generator_on, has_bfloat16
from maze_gaze_agents.differentiable.env import TorchEnv
from maze_gaze_agents.networks import GazeNetwork, NetworkAgent
from maze_gaze_agents.networks.making import check_all_is_saved, make_network
from maze_gaze_agents.registry import card_of, load_nearest
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.training.backprop.curriculum import Curriculum, Lesson
from maze_gaze_train.training.backprop.losses import last_errors, loss_of, scores_the_ball
from maze_gaze_train.training.backprop.settings import Backprop
from maze_gaze_train.training.backprop.unroll import Unroll, take_turn, unroll
from maze_gaze_train.training.backprop.weights import TiedWeights, Weights, from_version_1
from maze_gaze_train.training.trainer import Trainer

_WARMUP = 30  # iterations
_DECAY_SLOPE = 1.4  # so the learning rate starts to fall 1 / 1.4 of the run before its end
_RUNNING_WEIGHT = 0.05  # of the latest update, in the running figures
_TRIAL_STEPS = 4  # enough to meet every case that is compiled


class BackpropTrainer(Trainer):
    def __init__(self, recipe: Backprop) -> None:
        self.recipe = recipe
        self.task = recipe.task()
        self.device = _device(recipe.device)
        self.glimpses = 0
        self.network = self._new_network()
        if "network" in recipe.code_read():
            check_all_is_saved(self.network, self._new_network())
        self.started_from = None if recipe.init is None else self._start_from(recipe.init)

        self.learnt = self._weights_to_learn()
        self.learnt.refresh()
        self.optimizer = _optimizer(recipe, self.learnt.free)
        self.curriculum = Curriculum(recipe, self.device)
        self.rng = generator_on(self.device)
        self.bfloat16 = recipe.bfloat16 and self.network.suits_bfloat16 and has_bfloat16(self.device)
        self.running = torch.zeros(2, device=self.device)  # the loss, and the last step's error
        self._envs: dict[int, TorchEnv] = {}  # by size

        self.take_turn: Callable[..., Any] = take_turn
        trial = self._try_out()  # a mistake in a user's code reads best before it is compiled
        self.scores_the_ball = scores_the_ball(trial, recipe)
        if recipe.compile:
            self._compile()

    def step(self, iteration: int, progress: float) -> None:
        recipe = self.recipe
        host_rng = np.random.default_rng([recipe.seed, iteration, 1])
        seed = int(host_rng.integers(2**63))
        self.rng.manual_seed(seed)
        if recipe.code_read():  # it may draw at random too
            torch.manual_seed(seed + 1)
        self.curriculum.advance(iteration, progress)
        lesson = self.curriculum.lesson(progress, host_rng, self.scores_the_ball)

        unrolled, loss = self._backward(lesson, progress, seed)
        more_precisely = self.network.more_precisely()
        has_float64 = self.device.type != "mps"
        if more_precisely is not None and has_float64 and not self.learnt.gradients_are_finite():
            with more_precisely:
                unrolled, loss = self._backward(lesson, progress, seed)

        if recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.learnt.free, recipe.clip, foreach=True)
        self.optimizer.param_groups[0]["lr"] = self._learning_rate(iteration, progress)
        try:
            self.optimizer.step()
        except torch.linalg.LinAlgError:  # the preconditioner met NaN first
            loss = loss * torch.nan
        self.learnt.refresh()

        errors = last_errors(unrolled, self.scores_the_ball)
        self.curriculum.record(errors)
        self.running.lerp_(torch.stack([loss.detach().float(), errors.mean()]), _RUNNING_WEIGHT)
        self.glimpses += recipe.batch * lesson.steps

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
        return NetworkAgent(on_the_host, self.card().simulates_ball)

    def card(self) -> NetworkCard:
        return NetworkCard(
            fovea=self.recipe.make_fovea().to_json(),
            network=str(self.recipe.network),
            arguments=dict(self.recipe.arguments),
            objective=str(self.recipe.objective),
            scores_the_ball=self.scores_the_ball,
            size=self.recipe.size,
            trained_on=[] if self.started_from is None else self.started_from.trained_on,
            started_from=self.started_from,
        )

    def weights(self) -> Mapping[str, Tensor]:
        return self.network.state_dict()

    def _new_network(self) -> GazeNetwork:
        task = self.task
        return make_network(self.recipe.network_class(), task.fovea, task.size, task.ball, dict(self.recipe.arguments))

    def _start_from(self, name: str) -> NetworkCard:
        recipe = self.recipe
        card = card_of(name, recipe.make_fovea())
        if not isinstance(card, NetworkCard) or without_module(card.network) != without_module(recipe.network):
            raise UserError(f"cannot start from {name}: it is not a {recipe.network} network")
        if not recipe.suits_size(card.size):
            raise UserError(f"cannot start from {name}: it is for mazes of {card.size} cells a side")
        if recipe.objective == "exit" and card.objective != "exit":
            raise UserError(f"EXIT may not start from {name}, which has been shown the path")
        agent = load_nearest(name, recipe.make_fovea(), [recipe.network])
        assert isinstance(agent, NetworkAgent)
        try:
            self.network.load_state_dict(agent.network.state_dict())
        except RuntimeError:
            raise UserError(f"cannot start from {name}: its network had other arguments, {card.arguments}") from None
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

    def _backward(self, lesson: Lesson, progress: float, seed: int) -> tuple[Unroll, Tensor]:
        recipe = self.recipe
        finishing = progress >= 1 - recipe.squared_share and not recipe.has_own_objective
        gaze_gradient = 1.0 if finishing else recipe.gaze_gradient

        envs = self._envs_for(lesson.mazes.size)
        noise = torch.zeros(envs.noise_shape, device=self.device)
        noise[: lesson.steps].normal_(generator=self.rng).mul_(lesson.noise)
        motor_seed = seed if recipe.motor_noise else None  # seeding is slow, and the environment draws nothing else
        obs, _ = envs.reset(seed=motor_seed, options={"maze": lesson.mazes, "noise": noise})

        with torch.autocast(self.device.type, torch.bfloat16) if self.bfloat16 else nullcontext():
            unrolled = unroll(self.network, envs, obs, lesson.steps, gaze_gradient, self.take_turn)
        loss = loss_of(unrolled, recipe, self.network, finishing)
        self.learnt.backward(loss)
        return unrolled, loss

    def _envs_for(self, size: int) -> TorchEnv:
        if size not in self._envs:
            settings = replace(self.task, size=size, max_saccades=self.recipe.longest_unroll)
            settings = replace(settings, reward="sparse")  # the loss takes its place, and this one costs least
            self._envs[size] = TorchEnv(self.recipe.batch, self.device, **vars(settings))
        return self._envs[size]

    def _try_out(self) -> Unroll:
        """A short unroll and its gradient, with no update."""
        mazes = self.curriculum.mazes.sample(self.recipe.batch, np.random.default_rng(0))
        steps = min(_TRIAL_STEPS, self.recipe.longest_unroll)
        unrolled, _ = self._backward(Lesson(mazes, steps, noise=1.0), progress=0, seed=0)
        self.learnt.refresh()
        return unrolled

    def _compile(self) -> None:
        """Now, so that none of a budget in minutes goes on it."""
        self.take_turn = torch.compile(take_turn)
        try:
            self._try_out()
        except torch._dynamo.exc.ShortenTraceback:  # the backend's failures: no working compiler
            self.take_turn = take_turn


def _optimizer(recipe: Backprop, parameters: list[torch.nn.Parameter]) -> torch.optim.Optimizer:
    if not parameters:
        raise UserError(f"{recipe.network} has no weights to train")
    if recipe.optimizer == "adam":
        return torch.optim.Adam(parameters, fused=parameters[0].device.type in ("cpu", "cuda"))
    from maze_gaze_train.training.backprop.soap import Soap  # its library is slow to import

    return Soap(parameters, betas=(0.95, 0.99), weight_decay=0, precondition_frequency=30)


def _device(name: str) -> torch.device:
    device = as_device(name)
    if device.type == "meta":
        raise UserError("the device meta holds no numbers, so nothing can be trained on it")
    return device
