"""The ways to game the benchmark, each of which must not pay, and the scores of time, likeness and habit."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maze_gaze_agents import DURATIONS
from maze_gaze_agents.core.durations import NextDuration, bin_of
from maze_gaze_agents.core.places import NextPlace, possible_share
from maze_gaze_env import Field, Scanpaths, generate_mazes
from maze_gaze_env.scanpaths import Trial
from maze_gaze_train import benchmark
from maze_gaze_train.scoring.read_out import ReadOut, Saccades

FIELD = Field()


def walkers(count, mazes, seed=0, turn_cost=0.0, stride=4.0, seconds=lambda index, rng: rng.lognormal(-1.4, 0.3)):
    """Simulated subjects who walk the path with white noise, twice on each maze."""
    rng, trials = np.random.default_rng(seed), []
    for subject, (number, maze), repeat in ((s, m, r) for s in range(count) for m in enumerate(mazes) for r in "ab"):
        turns = np.r_[0, np.diff(maze.path, 2, axis=0).any(1), 0].cumsum()
        effort = np.arange(len(maze.path)) + turn_cost * turns
        reached = np.r_[0, rng.uniform(0.6, 1.4, 60).cumsum() * stride]
        cells = np.searchsorted(effort, reached[reached < effort[-1]])
        xy = maze.path[[*cells, -1]] + rng.normal(0, 1, (len(cells) + 1, 2))
        lasted = np.array([seconds(index, rng) for index in range(len(xy))])
        trials.append(Trial(f"P{subject}", f"{number}{repeat}", f"m{number}", xy, lasted.cumsum() - lasted, lasted))
    return Scanpaths.from_trials(trials, device="simulated", mazes={f"m{i}": maze for i, maze in enumerate(mazes)})


@pytest.fixture(scope="module")
def people():
    return walkers(4, generate_mazes(32, seed=4))


class Walker:
    """Is told the path, and walks it with white noise. It has no map."""

    privileged = True

    def __init__(self, noise=1.0, scale=1.0):
        self.noise = noise
        self.scale = scale

    def reset(self, n, seed=None, mazes=None):
        self.paths = mazes.paths
        self.rng = np.random.default_rng(seed)

    def act(self, obs, duration=None):
        self.gaze = FIELD.to_pixels(obs["gaze"])
        here = np.linalg.norm(self.paths - self.gaze[:, None], axis=2).argmin(1)
        self.aim = self.paths[np.arange(len(here)), np.minimum(here + 4, self.paths.shape[1] - 1)]
        target = self.aim + self.rng.normal(0, self.noise, self.aim.shape)
        return FIELD.to_action(self.gaze + self.scale * (target - self.gaze))


class Mapper(Walker):
    def priority(self):
        return -np.square(self.distances_from(self.aim)) / (2 * 2**2)

    def distances_from(self, xy):
        x, y = (FIELD.grid - xy[:, :, None]).transpose(1, 0, 2)
        return np.hypot(x[:, None], y[:, :, None])


def scores(agents, people, **options):
    results = benchmark(agents, humans=people, references=False, **{"runs": 4, **options})
    assert not any("error" in row for row in results["agents"].values()), results["agents"]
    return {name: {score: found["mean"] for score, found in row.items()} for name, row in results["agents"].items()}


@pytest.mark.parametrize("kind", [Walker, Mapper])
def test_nothing_tells_an_agent_that_it_is_replayed(people, kind):
    class Spy(kind):
        def act(self, obs, duration=None):
            steps = len(calls[-1])
            calls[-1].append(
                (len(obs["time"]), duration is not None, obs["time"][0, 0] == np.float32(min(steps / 11, 1)))
            )
            if steps == 0:
                on_entrance.append(np.array_equal(obs["gaze"], obs["entrance"]))
            return super().act(obs)

        def reset(self, n, seed=None, mazes=None):
            calls.append([])
            super().reset(n, seed, mazes)

    calls, on_entrance = [], []
    scores({"spy": Spy()}, people)
    assert {call for episodes in calls for call in episodes} == {(100, True, True)}
    task_batches = 2  # a map plays no part in them
    assert len(set(on_entrance if kind is Walker else on_entrance[task_batches:])) == 1


def test_likeness_is_that_of_the_map_and_not_of_the_actions(people):
    class TwoFaced(Walker):
        def priority(self):
            return np.zeros((len(self.gaze), 57, 57))

    class Idle(Mapper):
        def act(self, obs, duration=None):
            super().act(obs)
            return obs["gaze"]

    rows = scores({"walker": Walker(), "two-faced": TwoFaced(), "mapper": Mapper(), "idle": Idle()}, people)
    assert rows["walker"]["energy_distance"] < 1.5 and rows["two-faced"]["energy_distance"] > 10
    assert rows["two-faced"]["success"] > 0.8 > rows["idle"]["success"], "the task is still scored on actions"
    for score in ("energy_distance", "judge", "bits"):
        assert rows["idle"][score] == rows["mapper"][score]


def test_masking_what_cleaning_makes_impossible_gains_nothing(people):
    class Wide(Mapper):
        def priority(self):
            return -self.distances_from(self.gaze) / 4

    class Masking(Wide):
        def priority(self):
            return np.where(possible_share(self.gaze, FIELD) > 0, super().priority(), -np.inf)

    class Hoarding(Wide):
        def priority(self):
            share = possible_share(self.gaze, FIELD)
            return super().priority() + np.where((share > 0) & (share < 0.05), 50, 0)

    rows = scores({"plain": Wide(), "masking": Masking(), "hoarding": Hoarding()}, people, runs=2)
    assert rows["masking"]["bits"] == pytest.approx(rows["plain"]["bits"], abs=0.005)
    assert rows["hoarding"]["bits"] < rows["plain"]["bits"]


@given(st.floats(-12, 50), st.floats(-12, 50), st.integers(0, 100))
def test_a_density_sums_to_one_and_no_draw_would_be_merged(x, y, seed):
    rng, gaze = np.random.default_rng(seed), np.tile([x, y], (50, 1))
    priority = np.tile(rng.normal(0, 1, (57, 57)) - np.hypot(FIELD.grid - x, FIELD.grid[:, None] - y) / 2, (50, 1, 1))
    place = NextPlace(priority, gaze, FIELD)
    assert place.chances.sum((1, 2)) == pytest.approx(1)
    assert (np.linalg.norm(place.draw(rng) - gaze, axis=1) > 1.5).mean() > 0.95


def test_draws_follow_the_map():
    priority = np.full((4000, 57, 57), -np.inf)
    priority[:, 10 + 9, 3 + 9], priority[:, 30 + 9, 20 + 9] = np.log(3), 0
    drawn = NextPlace(priority, np.zeros((4000, 2)), FIELD).draw(np.random.default_rng(0))
    assert (abs(drawn - [3, 10]) <= 0.5).all(1).mean() == pytest.approx(0.75, abs=0.03)
    assert (abs(drawn - [20, 30]) <= 0.5).all(1).mean() == pytest.approx(0.25, abs=0.03)


def test_the_read_out_measures_the_agent_and_not_its_scale(people):
    agents = {"whole": Walker(0), "short": Walker(0, 0.75), "solver": "ideal-observer", "center": "center"}
    rows = scores(agents, people, runs=2, fovea="released")
    assert rows["short"]["bits"] == pytest.approx(rows["whole"]["bits"], abs=0.02)
    assert rows["whole"]["gain"] > 1 and rows["solver"]["gain"] > 0 and rows["center"]["gain"] > -0.02


def test_the_read_outs_gradient_and_its_map():
    rng = np.random.default_rng(0)
    blind = rng.dirichlet(np.ones(57**2), 6).reshape(6, 57, 57)
    gaze = rng.uniform(5, 30, (6, 2))
    saccades = Saccades(blind, gaze, gaze + rng.normal(0, 5, (6, 2)), gaze + rng.normal(0, 5, (6, 2)))
    gaussians = rng.normal(1.5, 0.3, (3, 4))
    log_gains, gradient = ReadOut(gaussians, 6.0, FIELD)._log_gains(saccades)
    for place in np.ndindex(3, 4):
        step = np.zeros((3, 4))
        step[place] = 0.01
        up, down = (ReadOut(gaussians + way * step, 6.0, FIELD)._log_gains(saccades)[0].sum() for way in (1, -1))
        assert gradient[place] == pytest.approx((up - down) / 0.02, abs=0.01)
    there = (range(6), *FIELD.cells(saccades.following)[0].T[::-1])
    assert np.log(ReadOut(gaussians, 6.0, FIELD).chances(saccades)[there] / blind[there]) == pytest.approx(
        log_gains, abs=1e-3
    )


def test_the_judge_cannot_tell_people_from_people_and_names_what_gave_a_model_away():
    people = walkers(8, generate_mazes(48, seed=4))
    results = benchmark({"steady": Walker(0), "noisy": Walker(3)}, humans=people, runs=8)
    among_people = results["references"]["other people"]["judge"]
    assert among_people["low"] < 0.5 < among_people["high"] and among_people["mean"] == pytest.approx(0.5, abs=0.05)
    assert results["agents"]["steady"]["judge"]["low"] > 0.95 and results["agents"]["noisy"]["judge"]["low"] > 0.85
    worst = results["judge"]["noisy"]["giveaways"][0]
    assert "from the path" in worst["summary"] and worst["model"] > worst["people"]
    assert not results["judge"]["noisy"]["uses_durations"] and results["judge"]["other people"]["uses_durations"]


def test_durations_are_scored_over_one_log_normal_and_judged():
    class Timer(Mapper):
        def __init__(self, first, later):
            super().__init__()
            self.medians = first, later

        def duration_priority(self, obs):
            median = self.medians[0] if obs["time"][0, 0] == 0 else self.medians[1]
            return np.tile(-(np.log(DURATIONS / median) ** 2) / (2 * 0.3**2), (len(obs["time"]), 1))

    mazes = generate_mazes(32, seed=4)
    people = walkers(4, mazes, seconds=lambda index, rng: rng.lognormal(np.log(0.2 if index else 0.8), 0.3))
    results = benchmark({"right": Timer(0.8, 0.2), "wrong": Timer(0.8, 0.4), "none": Mapper()}, humans=people, runs=4)
    rows = results["agents"]
    assert rows["right"]["duration_bits"]["low"] > 0.6 and rows["wrong"]["duration_bits"]["high"] < 0
    assert "duration_bits" not in rows["none"] and "timed" in results["marks"]["wrong"]
    assert any("duration" in each["summary"] for each in results["judge"]["wrong"]["giveaways"])

    untimed = Scanpaths(people.fixations.with_columns(duration_s=pl.lit(None, pl.Float64)), mazes=people.mazes)
    assert "duration_bits" not in scores({"right": Timer(0.8, 0.2)}, untimed, runs=2)["right"]


def test_duration_bins():
    assert bin_of(np.array([0.001, 0.0999, 0.1, 100])).tolist() == [0, 11, 12, 47]
    assert bin_of(DURATIONS).tolist() == list(range(48))
    flat = NextDuration(np.zeros((1000, 48)), first_bin=16)
    assert flat.bits(np.full(1000, 0.3)) == pytest.approx(-5)
    assert bin_of(flat.draw(np.random.default_rng(0))).min() == 16


def test_an_agent_that_stops_by_itself_is_not_cut_off(people):
    class Dawdler:
        def reset(self, n, seed=None):
            self.fixations = 0

        def act(self, obs):
            self.fixations += 1
            self.n = len(obs["gaze"])
            return np.full((self.n, 2), 0.1 * (-1) ** self.fixations)

    class Stopper(Dawdler):
        def stop_chance(self):
            return np.full(self.n, float(self.fixations == 20))

    trials = benchmark({"cut": Dawdler(), "stops": Stopper()}, humans=people, runs=2, references=False).trials
    saccades = {key: set(rows["saccades"]) for key, rows in trials.group_by("agent", "gaze") if key[1] != "person"}
    assert saccades == {("cut", "run"): {11}, ("stops", "run"): {11}, ("stops", "drawn"): {19}}


def test_signatures_find_the_cost_of_a_turn():
    people = walkers(4, generate_mazes(80, seed=1), turn_cost=2, stride=5, seconds=lambda index, rng: 0.2)
    found = benchmark({"walker": Walker()}, humans=people, runs=4)["signatures"]
    of_people, of_walker = found["other people"], found["walker"]
    assert of_people["saccades_per_turn"]["mean"] == pytest.approx(2 / 5, abs=0.08)
    assert of_people["saccades_per_cell"]["mean"] == pytest.approx(1 / 5, abs=0.02)
    assert of_people["ms_per_turn"]["mean"] == pytest.approx(200 * 2 / 5, abs=16)
    assert of_walker["saccades_per_turn"]["high"] < of_people["saccades_per_turn"]["low"]
    assert of_walker["agreement"]["low"] > 0.8 and of_people["lost"]["high"] == 0
    assert "ms_per_turn" not in of_walker


def test_agents_named_as_reference_rows(people):
    class Broken(Mapper):
        def priority(self):
            raise RuntimeError("boom")

    rows = benchmark({"maze-blind": Broken(), "walker": Walker()}, humans=people, runs=2)["agents"]
    assert "boom" in rows["maze-blind"]["error"] and rows["walker"]["gain"]["low"] > 0
    results = benchmark({"maze-blind": Mapper()}, humans=people, runs=2, references=False)
    assert results["agents"]["maze-blind"]["gain"]["mean"] == 0 and "was supplied" in str(
        results.table().renderables[-1]
    )
    for name, message in {"maze-blind": "needs a priority", "other people": "name of a reference row"}.items():
        with pytest.raises(ValueError, match=message):
            benchmark({name: Walker()}, humans=people)


def test_the_tables_hold_what_the_scores_average(people):
    results = benchmark({"walker": Walker(), "mapper": Mapper()}, humans=people, runs=4)
    assert list(results["agents"]) == sorted(
        results["agents"], key=lambda name: -results["agents"][name]["bits"]["mean"]
    )
    for name, row in results["agents"].items():
        fixations, trials = results.fixations.filter(agent=name), results.trials.filter(agent=name)
        assert fixations["bits"].count() == results["data"]["bits_fixations"]["scored"]
        for score in ("bits", "gain"):
            assert fixations[score].mean() == pytest.approx(row[score]["mean"])
        for score in ("success", "energy_distance", "nearest_neighbor"):
            assert trials[score].mean() == pytest.approx(row[score]["mean"], abs=1e-6)
        for score in ("success", "energy_distance", "judge"):
            assert results.mazes.filter(agent=name)[score].mean() == pytest.approx(row[score]["mean"], abs=1e-6)
        hers = results.subjects.filter(agent=name, subject="P2")["bits"].item()
        assert hers == pytest.approx(fixations.filter(subject="P2")["bits"].mean())

    row = results.fixations.filter(index=0).row(-1, named=True)
    recorded = people.fixations.filter(subject=row["subject"], trial=row["trial"], index=0).row(0, named=True)
    maze = people.mazes[recorded["stimulus"]]
    assert (row["maze"], row["x"], row["cells"], row["turns"]) == (
        recorded["stimulus"],
        recorded["x"],
        len(maze.path),
        maze.turns,
    )
