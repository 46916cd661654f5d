"""Bad input to SceneWalk is one line that names the cause, and its flags override in their order."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from maze_gaze_agents.scenewalk import Corpus, Grid, SceneWalk, Switches
from maze_gaze_env.support.errors import UserError

STORED_FIT = Path(__file__).with_name("stored") / "0.2.0/scenewalk.json"
DATA = ["f.csv", "--extent", 32, 24, "--pixels-per-degree", 1, "--grid", 8]
MODEL = SceneWalk(Grid((0, 32), (0, 24), 8))
FLAT = np.ones((8, 8))


@pytest.fixture(autouse=True)
def table(isolated):
    positions = np.random.default_rng(0).uniform(0, 24, (15, 2))
    rows = [f"s{i // 5},1,cat.jpg,{x},{y},250" for i, (x, y) in enumerate(positions)]
    Path("f.csv").write_text("\n".join(["subject,trial,stimulus,x,y,duration_ms", *rows]))
    Path("maps").mkdir()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("score --grid 2", "grid must be a whole number from 4"),
        ("score --extent 0 24", "extent must be"),
        ("score --extent nan 24", "extent must be"),
        ("score --extent inf 24", "extent in x"),
        ("score --extent 800 600", "extent in x, in degrees"),
        ("score --pixels-per-degree 0", "pixels_per_degree must be"),
        ("score --set gamma nan", "gamma must be"),
        ("score --set gama 1", "unknown parameter 'gama'"),
        ("score --saliency maps", "no saliency map for the stimulus 'cat.jpg'"),
        ("score --saliency nowhere", "nowhere"),
        ("score --plot a.png --show 3", "show must be"),
        ("simulate --seed -1", "seed must be"),
        ("fit --holdout 1", "holdout must be"),
        ("fit --bounds gamma 2 1", "upper bound of gamma"),
        ("fit --bounds gamma 0 1", "lower bound of gamma"),
        ("fit --bounds gamma 1 inf", "gamma must be"),
        ("fit --bounds gamma 1 nan", "gamma must be"),
        ("fit --bounds zeta 0.1 5", "out of range: zeta"),
        ("fit --priors gamma 0 1", "median of gamma's prior"),
        ("fit --priors gamma inf 1", "median of gamma's prior"),
        ("fit --priors gamma 1 1e-300", "spread of gamma's prior"),
        ("fit --fix chi", "unknown parameter to fit"),
    ],
)
def test_odd_flags(cli, flags, message):
    action, *rest = flags.split()
    cli("scenewalk", action, *DATA, *rest, fails=message)


@pytest.mark.parametrize(
    ("saliency", "message"),
    [
        (np.ones((9, 8)), "cat.npy must be 8 × 8"),
        (np.ones((2, 8, 8)), "cat.npy must be 8 × 8"),
        (np.full((8, 8), "a"), "cat.npy must hold real numbers"),
        (np.full((8, 8), 1j), "cat.npy must hold real numbers"),
        (np.full((8, 8), None), "cat.npy is damaged, or not an array of numbers"),
        (np.full((8, 8), np.nan), "cat.npy: a saliency map must be finite"),
        (np.zeros((8, 8)), "cat.npy: the saliency map is empty"),
    ],
)
def test_a_wrong_saliency_map(cli, saliency, message):
    np.save("maps/cat.npy", saliency)
    cli("scenewalk", "score", *DATA, "--saliency", "maps", fails=message)


@pytest.mark.parametrize("bytes_kept", [0, 4, 40, 200])
def test_a_saliency_file_cut_short(cli, bytes_kept):
    file = Path("maps/cat.npy")
    np.save(file, FLAT)
    assert "12 fixations" in cli("scenewalk", "score", *DATA, "--saliency", "maps")
    file.write_bytes(file.read_bytes()[:bytes_kept])
    cli("scenewalk", "score", *DATA, "--saliency", "maps", fails="cat.npy is damaged")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"switches": {"centre_bias": True}}, "centre_bias"),
        ({"switches": {"center_bias": "yes"}}, "center_bias must be True or False"),
        ({"fits": []}, "fits"),
        ({"fits": {}}, "has no fit"),
        ({"fits": {"pooled": {}}}, "parameters"),
        ({"fits": {"pooled": {"parameters": {"zeta": 2}}}}, "zeta must be"),
    ],
)
def test_a_wrong_fit_file(cli, change, message):
    Path("fit.json").write_text(json.dumps(json.loads(STORED_FIT.read_text()) | change))
    cli("scenewalk", "score", *DATA, "--model", "fit.json", fails=message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.step(FLAT, (1, 2, 3), 0.2), "expected positions"),
        (lambda: MODEL.step(FLAT, [(1, 2), (3, 4)], [0.2] * 3), "k durations"),
        (lambda: MODEL.step([FLAT] * 3, [(1, 2), (3, 4)], 0.2), "one saliency map"),
        (lambda: MODEL.step(FLAT, [(1, 2), (3, 4)], 0.2, MODEL.step(FLAT, (1, 2), 0.2)), "earlier maps"),
        (lambda: MODEL.log_likelihood(FLAT, [(1, 2), (3,)], [0.2, 0.2]), "rows of one length"),
        (lambda: MODEL.grid.density([(1, 2), (3, np.nan), (5, 1)]), "finite position"),
        (lambda: Corpus.of([], MODEL.grid), "no scanpaths"),
        (lambda: Grid(32, 24), "x must be"),
        (lambda: Switches(oculomotor="on"), "unknown oculomotor"),
    ],
)
def test_mistakes_in_python(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_a_grid_takes_numpys_numbers():
    assert Grid(np.array([0, 32]), (np.int64(0), np.float32(24)), np.int64(8)) == MODEL.grid


def test_a_flag_at_its_default_overrides_extended_and_the_model(cli):
    shutil.copy(STORED_FIT, "original.json")
    document = json.loads(STORED_FIT.read_text())
    document["switches"] |= {"inhibition": "divisive", "center_bias": True}
    Path("other.json").write_text(json.dumps(document))

    def score(*flags):
        return cli("scenewalk", "score", *DATA, *flags)

    original = score("--model", "original.json")
    assert score("--model", "other.json") != original
    assert score("--model", "other.json", "--inhibition=subtractive", "--no-center-bias") == original
    all_off = ["--no-center-bias", "--no_pre_shift", "--no-post-shift", "--no-facilitation-of-return"]
    assert score("--model", "original.json", "--extended", *all_off, "--oculomotor", "off") == original
