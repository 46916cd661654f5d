import itertools

import multimatch_gaze
import numpy as np
import pytest
import shapely
import similaritymeasures
from hypothesis import given, settings
from hypothesis import strategies as st

from maze_gaze_env.scanpaths import Trial, metrics
from maze_gaze_env.scanpaths.cleaning import clean, clean_trial
from maze_gaze_env.scanpaths.pairing import best_pairs, least_costs

PAIRWISE = [
    metrics.nearest_neighbor,
    metrics.area,
    metrics.quadrilateral_area,
    metrics.dtw,
    metrics.frechet,
    metrics.multimatch_distance,
]
# Whole numbers from a small range often coincide, cross and fall in line.
scanpaths = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=6).map(
    lambda xy: np.array(xy, float)
)


@pytest.mark.parametrize("metric", PAIRWISE)
@given(a=scanpaths, b=scanpaths)
def test_every_pair_has_a_distance(metric, a, b):
    assert 0 <= metric(a, b) < np.inf


@given(a=scanpaths, b=scanpaths)
def test_ordered_pairings_are_those_of_similaritymeasures(a, b):
    distance, costs = similaritymeasures.dtw(a, b)
    assert metrics.dtw(a, b) == pytest.approx(distance)
    assert metrics.frechet(a, b) == pytest.approx(similaritymeasures.frechet_dist(a, b))
    assert best_pairs(least_costs(a, b, by_sum=True))[::-1].tolist() == similaritymeasures.dtw_path(costs).tolist()


@pytest.mark.parametrize("metric", PAIRWISE)
@given(a=scanpaths)
def test_identical_scanpaths_are_at_zero(metric, a):
    if metric is metrics.area:
        a = np.sort(a, axis=0)  # so that it makes no loop
    assert metric(a, a) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("metric", [metrics.nearest_neighbor, metrics.area, metrics.dtw, metrics.frechet])
@given(a=scanpaths, b=scanpaths)
def test_symmetry_and_translation(metric, a, b):
    assert metric(a, b) == pytest.approx(metric(b + 8, a + 8), abs=1e-6)


def orderings(n, m):
    if (n, m) == (0, 0):
        yield [(0, 0)]
    elif min(n, m) >= 0:
        for before in itertools.chain(orderings(n - 1, m), orderings(n, m - 1), orderings(n - 1, m - 1)):
            yield [*before, (n, m)]


@given(scanpaths, scanpaths)
def test_dtw_and_frechet_against_every_ordering(a, b):
    d = np.linalg.norm(a[:, None] - b, axis=2)
    costs = [[d[pair] for pair in ordering] for ordering in orderings(len(a) - 1, len(b) - 1)]
    assert metrics.dtw(a, b) == pytest.approx(min(map(sum, costs)))
    assert metrics.frechet(a, b) == pytest.approx(min(map(max, costs)))


def test_by_hand():
    assert metrics.nearest_neighbor([(0, 0)], [(3, 4), (0, 1)]) == 2
    assert (
        metrics.area([(0, 0), (4, 0)], [(0, 3), (4, 3)])
        == metrics.quadrilateral_area([(0, 0), (4, 0)], [(0, 3), (4, 3)])
        == 12
    )
    assert metrics.area([(0, 0), (4, 2)], [(0, 2), (4, 0)]) == 4, "a signed area would cancel"
    assert metrics.area([(0, 0), (5, 0)], [(1, 0), (9, 0)]) == metrics.area([(0, 0)], [(1, 1)]) == 0
    assert metrics.area([(0, 0)], [(2, 0), (0, 2)]) == 2
    loop = [(0, 1), (3, 1), (3, 3), (1, 3), (1, 0)]
    assert metrics.area(loop, loop) == 4


@pytest.mark.parametrize("seed", range(5))
def test_multimatch_against_the_published_implementation(seed):
    a, b = (np.random.default_rng([seed, n]).uniform(0.1, 39, (n, 3)) for n in (6, 9))
    theirs = multimatch_gaze.docomparison(
        *(np.rec.fromarrays(x.T, names="start_x,start_y,duration") for x in (a, b)), [39, 39]
    )
    assert metrics.multimatch(a[:, :2], b[:, :2], durations=(a[:, 2], b[:, 2])) == pytest.approx(theirs)


@pytest.mark.parametrize("bad", [[], [(1, np.nan)], [1, 2, 3], np.zeros((5000, 2))])
def test_bad_scanpaths(bad):
    with pytest.raises(ValueError, match="a scanpath must be"):
        metrics.area(bad, [(0, 0)])


def area_by_shapely(a, b):
    ring = shapely.linestrings(np.concatenate([a, b[::-1], a[:1]]).astype(float))
    return shapely.polygonize([shapely.union_all([ring])]).area


@settings(max_examples=300)
@given(scanpaths, scanpaths)
def test_area_against_shapely(a, b):
    assert metrics.area(a, b) == pytest.approx(area_by_shapely(a, b), abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_area_of_long_scanpaths(seed):
    rng = np.random.default_rng(seed)
    walk = rng.normal(size=(300, 2)).cumsum(0)
    for a, b in [rng.uniform(0, 39, (2, 60, 2)), rng.integers(0, 9, (2, 100, 2)), (walk, walk.astype(np.float32))]:
        assert metrics.area(a, b) == pytest.approx(area_by_shapely(a, b), rel=1e-5)
    assert 0.9 < metrics.area(*rng.random((2, metrics.MAX_POINTS, 2))) < 1, "with two million crossings"


def test_multimatch_assumes_no_screen_that_the_scanpaths_do_not_fit():
    a, b = [(100, 100), (500, 400)], [(100, 130), (500, 430)]
    assert metrics.multimatch(a, b, screen=(800, 600)).position == pytest.approx(0.97)
    with pytest.raises(ValueError, match="screen="):
        metrics.multimatch(a, b)


def test_a_merged_fixation_keeps_its_time():
    xy = np.array([(0, 0), (1, 0), (2, 0), (3, 0), (8, 0), (9, 0), (20, 0)])
    cleaned = clean_trial(Trial("", "", "", xy, np.arange(7.0), 2.0 ** np.arange(7)), exit=np.array([10, 0]))
    assert cleaned.onset_s.tolist() == [0, 2, 4]
    assert cleaned.duration_s.tolist() == [1 + 2, 4 + 8, 16 + 32]


def test_cleaning():
    xy = np.array([(0, 0), (1, 0), (2, 0), (3, 0), (8, 0), (10, 0), (20, 0)])
    assert clean(xy, exit=np.array([10, 0])).tolist() == [[0, 0], [2, 0], [8, 0]]
