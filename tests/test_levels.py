"""The levels, the wrappers, and the protocol for scoring on a level."""

import json
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from scipy.stats import trim_mean
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from maze_gaze_agents import from_sb3, load_agent
from maze_gaze_agents.sb3 import MazeGazeVecEnv
from maze_gaze_env import UserError, benchmark_mazes, generate_mazes, wrappers
from maze_gaze_env.levels import EASY, LEVELS
from maze_gaze_env.mazes.solving import reachable
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.wrappers import vector
from maze_gaze_train import benchmark, recipe_for, train
from maze_gaze_train.rollout import rollout

WRAPPERS = [
    ("GazeCentered", {}),
    ("GazeCentered", {"reach": 2, "discrete": False}),
    ("DiscreteMoves", {"reach": 3}),
    ("ImageOnly", {}),
]


@pytest.mark.parametrize("level", LEVELS)
def test_training_never_draws_a_held_out_solution(level):
    generator = Settings.of_level(level).source
    held_out = {maze.path.tobytes() for maze in generator.held_out()}
    drawn = {maze.path.tobytes() for maze in generator.sample(30_000, np.random.default_rng(0))}
    assert len(held_out) > 150 and len(drawn) > 3 * len(held_out) and not drawn & held_out


@pytest.mark.parametrize(
    ("level", "ceiling", "scan"),
    [("Narrow", 0.95, 0.5), ("Large", 0.8, 0.25), ("Branching", 0.8, 0.5)],
)
def test_looking_matters(level, ceiling, scan):
    agents = benchmark(["ideal-observer", "fixed-scan", "blind-guess"], env=f"MazeGaze-{level}-v0", runs=2)["agents"]
    success = {name: scores["success"]["mean"] for name, scores in agents.items()}
    assert success["ideal-observer"] >= ceiling
    assert scan >= success["fixed-scan"] > success["blind-guess"] > 0.01


@pytest.mark.parametrize("rule", ["at random", "straight on if it can", "turning if it can"])
def test_a_follower_that_never_backs_up_ends_in_a_blind_alley(rule):
    rng, found = np.random.default_rng(0), []
    for maze in Settings.of_level("MazeGaze-Branching-v0").source.held_out():
        came_from = reachable(maze.image, [tuple(maze.entrance)])
        here = tuple(maze.entrance)
        while onward := [cell for cell, before in came_from.items() if before == here and cell != here]:
            straight = tuple(2 * np.array(here) - came_from[here])
            preferred = [cell for cell in onward if (cell == straight) == rule.startswith("straight")]
            choices = onward if rule == "at random" or not preferred else preferred
            here = choices[rng.integers(len(choices))]
        found.append(here == tuple(maze.exit))
    assert np.mean(found) < 0.35


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "options"), WRAPPERS)
def test_a_vector_wrapper_gives_the_episodes_of_single_ones(name, options, mode):
    native = gym.make_vec("MazeGaze-v0", 3, autoreset_mode=mode, size=9, max_saccades=4)
    native = getattr(vector, name)(native, **options)
    each = [partial(getattr(wrappers, name), **options)]
    sync = gym.make_vec("MazeGaze-v0", 3, "sync", {"autoreset_mode": mode}, each, size=9, max_saccades=4)
    assert data_equivalence(native.reset(seed=0), sync.reset(seed=0))
    native.action_space.seed(0)
    for step in range(14):
        actions = native.action_space.sample()
        ours, theirs = native.step(actions), sync.step(actions)
        assert ours[0] in native.observation_space and data_equivalence(ours[:4], theirs[:4])
        assert data_equivalence(*(list(info.get("final_obs", [])) for info in (ours[4], theirs[4])))
        restart = ours[2] if mode is AutoresetMode.DISABLED and ours[2].any() else np.array([step == 1, False, False])
        if restart.any():
            assert data_equivalence(*(envs.reset(options={"reset_mask": restart})[0] for envs in (native, sync)))


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
@pytest.mark.parametrize(("name", "options"), WRAPPERS)
def test_a_wrapped_environment_is_sound_and_is_made_again_from_its_spec(name, options):
    env = getattr(wrappers, name)(gym.make("MazeGaze-Narrow-v0"), **options)
    check_env(env, skip_render_check=True)
    twin = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert data_equivalence(env.reset(seed=0), twin.reset(seed=0), exact=True)
    vector_wrapper = getattr(vector, name)(gym.make_vec("MazeGaze-Narrow-v0", 2, "sync"), **options)
    assert vector_wrapper.single_observation_space == env.observation_space


@pytest.mark.parametrize("fovea", ["paper", "released"])
def test_the_gaze_centred_view_in_plain_numpy(fovea):
    env = wrappers.GazeCentered(gym.make("MazeGaze-v0", fovea=fovea, motor_noise=0.1, max_saccades=40), reach=3)
    dynamics, rng = env.unwrapped.dynamics, np.random.default_rng(0)
    view, info = env.reset(seed=0)
    before = (dynamics.paths[0, 0] - (dynamics.paths[0, 1] - dynamics.paths[0, 0])) // 2  # just outside
    evidence = 0
    for step in range(40):
        cell = np.rint(info["gaze"] / 2).astype(int).clip(0, 19)
        m = np.exp(dynamics.settings.fovea.log_mask(info["gaze"][None], np.arange(39), np.arange(39)))
        evidence += dynamics.settings.fovea.evidence(dynamics.report()[0]["image"], m)[0, 0]

        saccade = cell - before
        axes = np.diag(np.where(saccade < 0, -1, 1))
        if abs(saccade[1]) > abs(saccade[0]):
            axes = axes[::-1]
        x, y = (2 * cell + env.view.passages @ axes + 20).T
        room = [max(way @ (19 - cell), way @ -cell) for way in [*axes, *-axes]]
        expected = [*np.tanh(np.pad(evidence, 20)[y, x] / 4), *np.divide(room, 4), *axes @ saccade / 3, step == 0]
        assert view == pytest.approx(np.clip(expected, -1, 1), abs=1e-3)

        before = cell
        action = rng.integers(env.action_space.n)
        aimed_at = env.unwrapped.to_pixels(env.view.act_one(action))
        assert aimed_at == pytest.approx(2 * (cell + env.view.moves[action] @ axes).clip(0, 19), abs=1e-4)
        view, *_, info = env.step(action)


def test_on_easy_the_open_way_ahead_leads_to_the_exit():
    envs = gym.make_vec(EASY, 200)
    view = envs.view
    onward = np.array([(1, 0), (0, 1), (0, -1)])
    passages = [view.passages.tolist().index(way) for way in onward.tolist()]
    moves = np.array([view.moves.tolist().index(way) for way in onward.tolist()])
    obs, _ = envs.reset(seed=0)
    returns = 0
    for _ in range(envs.dynamics.budget):
        has_arrived = (obs[:, -7:-3] == 0).any(1) & (obs[:, -1] == 0)
        obs, rewards, *_ = envs.step(np.where(has_arrived, 2, moves[obs[:, passages].argmax(1)]))
        returns += rewards
    assert returns[envs.dynamics.mazes.lengths <= 25] == pytest.approx(1)


def test_a_discrete_move_goes_from_the_nearest_cell():
    env = wrappers.DiscreteMoves(gym.make("MazeGaze-v0"))
    env.reset(seed=0, options={"gaze": (10.6, 1.4)})
    assert env.step(env.view.moves.tolist().index([2, -3]))[4]["gaze"] == pytest.approx([14, 0], abs=1e-4)


@pytest.mark.parametrize("size", [8, 20, 32])
def test_a_stock_cnn_sees_every_pixel(size):
    env = wrappers.ImageOnly(wrappers.DiscreteMoves(gym.make("MazeGaze-v0", size=size, fovea=None)))
    picture, _ = env.reset(seed=0)
    assert (picture == 255).sum() == env.unwrapped.maze.image.sum()
    cnn = PPO("CnnPolicy", env, seed=0).policy.features_extractor.cnn
    for weight in cnn.parameters():
        weight.data.abs_()
    probe = cnn[0].weight.new_ones(1, *picture.shape).requires_grad_()
    cnn(probe).sum().backward()
    assert probe.grad.all()


@pytest.mark.parametrize(
    ("make", "policy", "once_loaded"),
    [
        (lambda: f"maze_gaze_env:{EASY}", "MlpPolicy", {"env": EASY}),
        (lambda: MazeGazeVecEnv(2, EASY), "MlpPolicy", {"env": EASY}),
        (
            lambda: make_vec_env("MazeGaze-Narrow-v0", 2, wrapper_class=wrappers.GazeCentered),
            "MlpPolicy",
            {"env": "MazeGaze-Narrow-v0", "wrappers": [wrappers.GazeCentered]},
        ),
        (
            lambda: wrappers.ImageOnly(gym.make("MazeGaze-Narrow-v0")),
            "CnnPolicy",
            {"env": "MazeGaze-Narrow-v0", "wrappers": [wrappers.ImageOnly]},
        ),
    ],
)
def test_an_sb3_model_is_scored_as_it_was_trained(make, policy, once_loaded):
    model = PPO(policy, make(), n_steps=32, batch_size=32, seed=0).learn(64)
    model.save("model")
    task = Settings.of_level(once_loaded["env"])
    env = gym.make(once_loaded["env"])
    for wrapper in once_loaded.get("wrappers", []):
        env = wrapper(env)
    maze = task.source.held_out()[0]
    obs, _ = env.reset(seed=int(np.random.SeedSequence([0, 0]).generate_state(1)[0]), options={"maze": maze})
    for _ in range(task.saccades):
        obs, *_ = env.step(model.predict(obs, deterministic=True)[0])

    for agent in (from_sb3(model), from_sb3(PPO.load("model"), **once_loaded)):
        assert agent.task["size"] == task.size
        episodes = rollout(agent, [maze], task.fovea, saccades=task.saccades)
        assert episodes.gaze == pytest.approx(env.unwrapped.dynamics.scanpath, abs=1e-3)
    with pytest.raises(UserError, match=r"pass its|pass fovea"):
        from_sb3(PPO.load("model"), once_loaded.get("wrappers"))


def test_an_sb3_model_is_marked_off_its_level_and_on_its_training_mazes():
    easy = from_sb3(PPO("MlpPolicy", EASY))
    assert benchmark({"easy": easy}, runs=2)["settings"].items() >= {"size": 9, "saccades": 24}.items()
    assert benchmark({"easy": easy}, env="MazeGaze-v0", runs=2)["marks"]["easy"] == ["other_task"]
    cheat = from_sb3(PPO("MultiInputPolicy", gym.make("MazeGaze-v0", mazes="benchmark")))
    assert benchmark({"cheat": cheat}, runs=2)["marks"]["cheat"] == ["trained_on"]


@pytest.mark.parametrize("level", LEVELS)
def test_a_level_takes_given_mazes(level):
    mazes = Settings.of_level(level).source.held_out()[:1]
    env = gym.make(level, mazes=mazes)
    env.reset()
    assert env.unwrapped.maze == mazes[0]


def test_a_level_sets_what_is_trained_and_scored(cli):
    level = "MazeGaze-Branching-v0"
    said = cli("train", "sim", "--env", level, "--iterations", 1, "--no-compile", "--probe", 0)
    assert f"--agents runs/sim-{level}-0 --env {level}" in said
    cli("benchmark", "--agents", f"runs/sim-{level}-0", "sim", "--env", level, "--runs", 2)
    results = json.loads(Path("results/results.json").read_text())
    assert results["marks"] == {f"runs/sim-{level}-0": [], "sim": ["other_fovea", "other_task"]}
    assert results["settings"].items() >= {"env": level, "alleys": 6, "saccades": 16}.items()
    assert not set(results["data"]["maze_digests"]) & {maze.digest for maze in benchmark_mazes()}
    cli("watch", "ideal-observer", "--env", level, "--count", 1, "--out", "level.gif")


def test_seeds_of_one_recipe_get_an_interquartile_mean():
    tiny = {"size": 8, "iterations": 1, "probe": 0}
    runs = [train(recipe_for("tracer", seed=seed, **tiny), f"run{seed}", quiet=True) for seed in range(5)]
    other = train(recipe_for("tracer", seed=5, batch=3, **tiny), "other", quiet=True)
    results = benchmark([*runs, other], mazes=generate_mazes(10, 0, size=8), runs=2)
    errors = [results["agents"][str(run)]["ball_error"]["mean"] for run in runs]
    ((name, row),) = results["references"].items()
    assert name == "run0 and 4 more, IQM"
    assert row["ball_error"]["low"] < row["ball_error"]["mean"] == pytest.approx(trim_mean(errors, 0.25))
    results.save("results")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: benchmark(["random"], env="Narrow"), "unknown level 'Narrow'"),
        (lambda: benchmark(["random"], env=EASY, fovea="paper"), "a fovea of its own"),
        (lambda: recipe_for("sim", env="MazeGaze-Narrow-v0", fovea="released"), "a fovea of its own"),
        (lambda: benchmark(["random"], env="MazeGaze-v0", saccades=20), "its own saccades"),
        (lambda: benchmark(["random"], env=EASY, mazes=benchmark_mazes()), "held-out mazes of its own"),
        (lambda: wrappers.DiscreteMoves(wrappers.ImageOnly(gym.make("MazeGaze-v0"))), "put it inside"),
        (lambda: wrappers.GazeCentered(gym.make("MazeGaze-v0", relative_actions=True)), "plain actions"),
        (lambda: (env := gym.make(EASY), env.reset(), env.step(5)), "from 0 to 4"),
        (lambda: (env := gym.make(EASY), env.reset(), env.step(-1)), "from 0 to 4"),
        (lambda: (env := gym.make(EASY), env.reset(), env.step([0.5, 0.5])), "from 0 to 4"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(UserError, match=message):
        mistake()


def test_the_fixed_scan_looks_in_the_same_places_whatever_it_sees():
    gaze = rollout(load_agent("fixed-scan", "released"), generate_mazes(5, 0), load_agent("sim", "released").fovea).gaze
    assert np.ptp(gaze[:, 1:-1], axis=0).max() == 0 < np.ptp(gaze[:, -1], axis=0).max()
