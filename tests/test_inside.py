"""Looking inside a network."""

import numpy as np
import pytest

from maze_gaze_agents import load_agent
from maze_gaze_env import UserError, generate_mazes
from maze_gaze_train import look_inside
from maze_gaze_train.rollout import rollout


@pytest.mark.parametrize("n", [1, 300])
def test_free_runs_are_those_that_the_benchmark_scores(n):
    agent, mazes = load_agent("sim", "released"), generate_mazes(n, seed=0)
    inside, episodes = look_inside(agent, mazes, seed=3), rollout(agent, mazes, agent.fovea, seed=3)
    expected = {
        "fixation": episodes.gaze[:, :-1],
        "gaze": episodes.gaze[:, 1:],
        "ball": episodes.guess,
        "true_ball": episodes.ball,
    }
    for name, by_episode in expected.items():
        assert getattr(inside, name) == pytest.approx(by_episode[inside.episode, inside.step], abs=1e-4)
    assert inside.memory.shape == (11 * n, 8, 39, 39)
    head = agent.network.ball.double()
    assert head(head[0].weight.new_tensor(inside.features)).detach().numpy() == pytest.approx(inside.ball, abs=1e-3)


def test_replays_follow_each_trial(simulated_people):
    inside = look_inside(load_agent("tracer", "released"), humans=simulated_people)
    assert len({len(trial.xy) for trial in inside.trials}) > 1
    for episode, trial in enumerate(inside.trials):
        assert inside.fixation[inside.episode == episode] == pytest.approx(trial.xy[:-1], abs=1e-4)
        assert inside.mazes[episode] == simulated_people.mazes[trial.stimulus]
    assert np.array_equal(inside.memory.steps, inside.step + 1)
    assert np.median(np.linalg.norm(inside.ball - inside.true_ball, axis=1)) < 0.1

    one = look_inside("exit", inside.mazes[:1], humans=simulated_people)
    assert set(one.mazes) == {inside.mazes[0]} and one.ball is None


def test_mistakes(simulated_people):
    with pytest.raises(UserError, match="for gaze networks"):
        look_inside("random")
    with pytest.raises(UserError, match="no saccade on any"):
        look_inside("sim", generate_mazes(1, seed=99), humans=simulated_people)
    with pytest.raises(UserError, match="give fewer mazes"):
        look_inside("sim", generate_mazes(20_000, seed=0))
