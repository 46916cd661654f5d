"""A trained agent on disk: `agent.json` is its card, and `weights.safetensors` the rest."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from maze_gaze_agents.core.cards import CARDS, Card
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import read_document, reading, write_bytes, write_document
from maze_gaze_env.support.validation import check_choice

if TYPE_CHECKING:
    from torch import Tensor, nn

VERSION = 1
CARD = "agent.json"
WEIGHTS = "weights.safetensors"


def save_agent(folder: Path, card: Card, weights: Mapping[str, Tensor]) -> None:
    """The card is written last, so a folder with a card is whole."""
    from safetensors.torch import save

    if card.HAS_WEIGHTS:
        unshared = {name: weight.detach().cpu().clone().contiguous() for name, weight in weights.items()}
        write_bytes(folder / WEIGHTS, save(unshared), overwrite=True)
    write_document(folder / CARD, "agent", VERSION, asdict(card), overwrite=True)


def read_card(folder: Path) -> Card:
    if not (folder / CARD).exists():
        raise UserError(f"{folder} is not a finished run: it has no {CARD}")
    document = read_document(folder / CARD, "agent", VERSION)
    with reading(folder / CARD):
        check_choice("kind", document["kind"], CARDS)
        card = msgspec.convert(document, CARDS[document["kind"]])
        card.trained_for  # noqa: B018  (checks the fovea)
        card.task  # noqa: B018
    return card


def is_finished(folder: Path) -> bool:
    """Whether `folder` has an agent's card, and its weights whole."""
    if not (folder / CARD).exists():
        return False
    if not read_card(folder).HAS_WEIGHTS:
        return True
    from safetensors import SafetensorError, safe_open

    try:
        safe_open(folder / WEIGHTS, "numpy")
    except SafetensorError, FileNotFoundError:
        return False
    return True


def load_weights(folder: Path, module: nn.Module) -> None:
    """No code is unpickled."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    file = folder / WEIGHTS
    if not file.exists():
        raise UserError(f"{file} is missing. The command that trained it makes it again from its checkpoint")
    try:
        module.load_state_dict(load_file(file))
    except (SafetensorError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{file} does not fit the agent: {cause[:200]}") from None
