from .benchmarking import benchmark as benchmark
from .training.registry import recipe_for as recipe_for
from .training.runs import train as train
