"""The environment's fovea as a differentiable layer, for any network with visual input."""

import torch
from torch import Tensor, nn

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.fovea import FoveaLike, as_fovea, see


class FoveaLayer(nn.Module):
    """Shows images of any size and channel count through a fovea. Gradients reach the gaze and the image.

    `fovea` is a preset's name or a `Fovea`. The noise belongs to the eye, so `eval()` leaves it on.
    """

    def __init__(self, fovea: FoveaLike = "paper") -> None:
        super().__init__()
        self.fovea = as_fovea(fovea)

    def forward(self, image: Tensor, gaze: Tensor, noise: Tensor | None = None) -> Tensor:
        """`image` (n, channels, height, width) as seen from `gaze` (n, 2), in pixels (x, y).

        `noise` is standard normal and shaped like the image. It is drawn afresh if left out.
        """
        if image.ndim != 4 or gaze.shape != (len(image), 2):
            shapes = f"{tuple(image.shape)} and {tuple(gaze.shape)}"
            raise UserError(f"expected images (n, channels, height, width) and gazes (n, 2), not {shapes}")
        return self.see(image, self.mask(gaze, *image.shape[2:]), noise)

    def mask(self, gaze: Tensor, height: int, width: int) -> Tensor:
        """Acuity m, (n, 1, height, width)."""
        xs = torch.arange(width, dtype=gaze.dtype, device=gaze.device)
        ys = torch.arange(height, dtype=gaze.dtype, device=gaze.device)
        return self.fovea.log_mask(gaze, xs, ys).exp()

    def see(self, image: Tensor, m: Tensor, noise: Tensor | None = None) -> Tensor:
        """As `forward`, given the acuity `m`."""
        if noise is None:
            noise = torch.randn_like(image, dtype=m.dtype)
        return see(image, m, self.fovea.noise * noise, self.fovea.clear_center)

    def evidence(self, seen: Tensor, m: Tensor) -> Tensor:
        """Each pixel's log-likelihood ratio of open to wall. It adds up over glimpses."""
        return self.fovea.evidence(seen, m)

    def extra_repr(self) -> str:
        return str(self.fovea)
