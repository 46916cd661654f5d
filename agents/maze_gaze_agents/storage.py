"""A trained agent on disk: `agent.json` says what it is and how it was made, `weights.safetensors` the rest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from maze_gaze_env.files import read_document, write_bytes, write_document

VERSION = 1
CARD, WEIGHTS = "agent.json", "weights.safetensors"
_WITHOUT_WEIGHTS = ("scenewalk",)  # kinds whose parameters are on the card


def save_agent(folder: Path, card: Mapping[str, Any], weights: Mapping[str, Any]) -> None:
    """`card` needs the agent's `kind` and `fovea`. It is written last, so a folder with a card is whole."""
    from safetensors.torch import save

    if weights:
        content = save({name: w.detach().cpu().clone().contiguous() for name, w in weights.items()})
        write_bytes(folder / WEIGHTS, content, overwrite=True)
    write_document(folder / CARD, "agent", VERSION, card, overwrite=True)


def is_finished(folder: Path) -> bool:
    """Whether `folder` has an agent's card, and its weights whole."""
    if not (folder / CARD).exists():
        return False
    if read_card(folder).get("kind") in _WITHOUT_WEIGHTS:
        return True
    from safetensors import SafetensorError, safe_open

    try:
        safe_open(folder / WEIGHTS, "numpy")
    except (SafetensorError, FileNotFoundError):
        return False
    return True


def read_card(folder: Path) -> dict[str, Any]:
    if not (folder / CARD).exists():
        raise ValueError(f"{folder} is not a finished run: it has no {CARD}")
    return read_document(folder / CARD, "agent", VERSION)


def load_weights(folder: Path, module: Any) -> None:
    """Fill a `torch.nn.Module`. No code is unpickled."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    if not (folder / WEIGHTS).exists():
        raise ValueError(f"it has no {WEIGHTS}. The command that trained it makes them again from its checkpoint")
    try:
        module.load_state_dict(load_file(folder / WEIGHTS))
    except (SafetensorError, RuntimeError) as error:
        raise ValueError(f"{WEIGHTS} does not fit the agent: {' '.join(str(error).split())[:200]}") from None
