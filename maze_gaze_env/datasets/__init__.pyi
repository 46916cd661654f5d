from . import li2022 as li2022
from .held_out import is_test_maze as is_test_maze
from .humans import Humans as Humans
from .humans import load_humans as load_humans
