from .benchmarking import benchmark as benchmark
from .inside.looking import look_inside as look_inside
from .modelling.fitting import fit as fit
from .training.backprop.unroll import Unroll as Unroll
from .training.registry import recipe_for as recipe_for
from .training.runs import train as train
