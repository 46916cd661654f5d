"""The model that a fit of `humanlike` begins with: a new head on a frozen backbone, or a fitted agent to adapt."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np
import torch

from maze_gaze_agents.core.cards import HumanlikeCard, ModelCard, NetworkCard
from maze_gaze_agents.networks import NETWORKS, NetworkAgent, PaperNetwork
from maze_gaze_agents.people.agent import HumanlikeAgent, HumanlikeModel
from maze_gaze_agents.people.backbone import Backbone
from maze_gaze_agents.people.backbones import backbone_for
from maze_gaze_agents.people.head import Head
from maze_gaze_agents.people.simulated import SIMULATION, Simulated
from maze_gaze_agents.registry import BUILT_IN, card_of, load_agent, load_nearest
from maze_gaze_env.datasets import Humans
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.scoring.timing import log_duration
from maze_gaze_train.training.fitting.humanlike_settings import UNTRAINED, HumanlikeFit
from maze_gaze_train.training.fitting.people import trial_digests

_SD_PER_MEDIAN_DEVIATION = 1.48  # of a normal distribution
_NAMES: dict[type, str] = {network: name for name, network in NETWORKS.items()}


class Start(NamedTuple):
    model: HumanlikeModel
    network: str | None  # as the card names the backbone
    fitted_on: Set[str]  # by the parts that were fitted before


def start_for(recipe: HumanlikeFit, people: Humans) -> Start:
    if recipe.adapt is not None:
        return _to_adapt(recipe.adapt, recipe, people)
    backbone, network, fitted_on = _backbone(recipe, people.mazes[0].size)
    model = HumanlikeModel(backbone, recipe.width)
    _measure_offsets_and_durations(model.head, people)
    return Start(model, network, fitted_on)


def _to_adapt(name: str, recipe: HumanlikeFit, people: Humans) -> Start:
    card = card_of(name, recipe.make_fovea())
    if not isinstance(card, HumanlikeCard):
        raise UserError(f"{name} is not a humanlike agent, so it cannot be adapted")
    agent: HumanlikeAgent = load_agent(name, recipe.make_fovea())
    model = HumanlikeModel(agent.model.backbone, card.width, trial_digests(people))
    shared = {key: weight for key, weight in agent.model.state_dict().items() if key != "head.personal"}
    model.load_state_dict(shared, strict=False)
    for key, weight in model.head.named_parameters():
        weight.requires_grad_(key == "personal")
    return Start(model, card.network, agent.fitted_on)


def _backbone(recipe: HumanlikeFit, size: int) -> tuple[Backbone, str | None, Set[str]]:
    fovea = recipe.make_fovea()
    name = recipe.backbone
    if name is None:
        return backbone_for(None), None, set()
    if name == UNTRAINED:
        return backbone_for(PaperNetwork(fovea, size)), _NAMES[PaperNetwork], set()

    card = None if name in BUILT_IN else card_of(name, fovea)
    if isinstance(card, ModelCard) and card.model == SIMULATION:  # its belief suits any fovea
        return Simulated(fovea, card.parameters), SIMULATION, set(card.fitted_on)
    if isinstance(card, ModelCard) or (isinstance(card, NetworkCard) and card.network not in NETWORKS):
        raise UserError(
            f"the backbone must be {SIMULATION} or a {' or '.join(NETWORKS)} network, and {name} is your own"
        )
    agent = load_nearest(name, fovea)
    if not isinstance(agent, NetworkAgent):
        raise UserError(f"the backbone {name} is not a gaze network")
    if agent.fovea != fovea:
        raise UserError(f"the backbone {name} was trained for the {agent.fovea} fovea, not {fovea}")
    return backbone_for(agent.network), _NAMES[type(agent.network)], set()


def _measure_offsets_and_durations(head: Head, people: Humans) -> None:
    offsets = np.array([maze_trial.trial.xy[0] - maze_trial.maze.entrance for maze_trial in people.maze_trials])
    middle = np.median(offsets, axis=0)
    spread = _SD_PER_MEDIAN_DEVIATION * np.median(abs(offsets - middle), axis=0)
    head.first_offset[:] = torch.tensor(np.array([middle, spread]))
    timing = log_duration(people)
    if timing is not None:
        head.log_duration[:] = torch.tensor(timing)
