"""torch's devices, by name."""

import torch

from maze_gaze_env.support.errors import UserError


def as_device(name: str | torch.device) -> torch.device:
    """Any that this build of torch, on this machine, can put a tensor on."""
    try:
        device = torch.device(name)
    except RuntimeError, TypeError:
        raise UserError(f"unknown device {name!r}: give one of torch's, such as cpu, cuda, cuda:1 or mps") from None
    try:
        return torch.empty(0, device=device).device
    except RuntimeError, AssertionError, ImportError:  # which of them depends on the device
        raise UserError(f"torch has no device {name} here: this machine or this build of torch lacks it") from None


def generator_on(device: torch.device) -> torch.Generator:
    """A device that is no accelerator, such as `meta`, draws from the processor's."""
    accelerator = torch.accelerator.current_accelerator()
    if accelerator is not None and accelerator.type == device.type:
        return torch.Generator(device)
    return torch.Generator()


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is known to be native. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "cpu":
        return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return False
