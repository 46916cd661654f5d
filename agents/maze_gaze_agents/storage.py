"""A trained agent on disk: `agent.json` says what it is and how it was made, `weights.safetensors` the rest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from maze_gaze_env.files import atomic, read_document, write_document

VERSION = 1
CARD, WEIGHTS = "agent.json", "weights.safetensors"


def save_agent(folder: Path, card: Mapping[str, Any], weights: Mapping[str, Any]) -> None:
    """`card` needs the agent's `kind` and `fovea`. It is written last, so a folder with a card is whole."""
    from safetensors.torch import save

    if weights:
        with atomic(folder / WEIGHTS, overwrite=True) as draft:
            draft.write_bytes(save({name: w.detach().cpu().clone().contiguous() for name, w in weights.items()}))
    write_document(folder / CARD, "agent", VERSION, card, overwrite=True)


def read_card(folder: Path) -> dict[str, Any]:
    if not (folder / CARD).exists():
        raise ValueError(f"{folder} is not a finished run: it has no {CARD}")
    return read_document(folder / CARD, "agent", VERSION)


def load_weights(folder: Path, module: Any) -> None:
    """Fill a `torch.nn.Module`. No code is unpickled."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        module.load_state_dict(load_file(folder / WEIGHTS))
    except (SafetensorError, RuntimeError) as error:
        raise ValueError(f"{WEIGHTS} does not fit the agent: {' '.join(str(error).split())[:200]}") from None
