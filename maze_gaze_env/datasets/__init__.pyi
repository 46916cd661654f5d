from . import li2022 as li2022
from .humans import Humans as Humans
from .humans import is_test_maze as is_test_maze
from .humans import load_humans as load_humans
