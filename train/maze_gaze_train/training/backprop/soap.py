"""The SOAP optimiser, on any device."""

from typing import Any

from pytorch_optimizer import SOAP
from torch import Tensor


class Soap(SOAP):
    """torch has no `eigh` for `mps`. It is needed once for each weight, so it can be done on the processor."""

    @staticmethod
    def get_orthogonal_matrix(mat: Any) -> list[Any]:
        on_the_host = [own.cpu() if isinstance(own, Tensor) else own for own in mat]  # an axis that is left out has []
        bases = SOAP.get_orthogonal_matrix(on_the_host)  # type: ignore[arg-type]
        return [basis.to(own) if isinstance(basis, Tensor) else basis for basis, own in zip(bases, mat, strict=True)]
