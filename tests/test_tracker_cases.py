"""The simulated files in `cases`, each of which is easy to misread."""

from pathlib import Path

import numpy as np
import pytest

from maze_gaze_env import read_scanpaths
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers import import_scanpaths

CASES = Path(__file__).with_name("cases")
THREE = np.array([(400, 300), (900, 320), (880, 700)])
MEASURES = {"screen_px": (1920, 1080), "width_cm": 53, "distance_cm": 60}
PIXELS = {"units": "screen_px", "origin": "top_left"}


def vendor(name, **settings):
    return import_scanpaths(CASES / "vendors" / name, **settings)


def table(name, **settings):
    return import_scanpaths(CASES / "tables" / name, **settings)


def pixels(scanpaths, within=3):
    xy = scanpaths.fixations.select("x", "y").to_numpy()
    if scanpaths.units == "screen_fraction":
        xy = xy * (1920, 1080)
    return pytest.approx(xy, abs=within)


@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize(
    ("name", "title", "settings"),
    [
        ("eyelink.asc.gz", "EyeLink", {}),
        ("eyelink_named.txt", "EyeLink", {}),
        ("prolab_units.tsv", "Pro Lab", {}),
        ("prolab_mouse_rows.tsv", "Pro Lab", {}),
        ("prolab_fixation_columns.tsv", "Pro Lab", {"time_unit": "ms"}),
        ("prolab_fixation_columns.tsv", "Pro Lab", {"time_unit": "ms", "detector": "adaptive"}),
        ("tobii_sdk_pairs.csv", "Pro SDK", {}),
        ("smi_messages.txt", "SMI", {}),
        ("sub-01_task-look_recording-eye1_physio.tsv.gz", "BIDS", PIXELS),
    ],
)
def test_three_fixations(name, title, settings, measured):
    scanpaths = vendor(name, **settings, **(MEASURES if measured else {}))
    assert pixels(scanpaths) == THREE
    assert title in scanpaths.notes["formats"][0]


def test_each_block_is_on_its_own_screen():
    scanpaths = vendor("eyelink_screen_changes.asc", width_cm=53, distance_cm=60)
    assert np.vstack([THREE, THREE]) == pixels(scanpaths)
    assert scanpaths.screen is None
    with pytest.raises(UserError, match="1024 × 768 and 1920 × 1080"):
        vendor("eyelink_screen_changes.asc", **MEASURES)
    with pytest.raises(UserError, match="the screen is 1024 × 768"):
        vendor("eyelink_screen_changes.asc", manifest=CASES / "protocol")


@pytest.mark.parametrize("read", [import_scanpaths, read_scanpaths])
def test_data_viewers_trials(read):
    assert [len(trial.xy) for trial in read(CASES / "vendors/dataviewer_two_indexes.csv")] == [2, 2]
    trials = list(read(CASES / "vendors/dataviewer_no_trial.txt"))
    assert [trial.xy[:, 0].tolist() for trial in trials] == [[100, 101, 102], [200, 201, 202], [300, 301, 302]]
    assert [trial.onset_s[0] for trial in trials] == [0.005, 0.006, 0.007]


def test_lost_gaze_is_no_fixation(cli):
    assert "Lost by the tracker: 12 samples" in cli("import", CASES / "vendors/gazepoint.csv", "--out", "out.csv")
    assert THREE[[0, 2]] == pixels(read_scanpaths("out.csv"))
    assert THREE[[0, 1, 1, 2]] == pixels(vendor("smi_blink.txt"))


@pytest.mark.parametrize("name", ["blocks.csv", "subject_id.csv", "inch_mark.csv"])
def test_two_scanpaths(name):
    assert [len(trial.xy) for trial in table(name)] == [2, 2]


CONFIDENCE = {"time": "timestamp", "x": "norm_pos_x", "y": "norm_pos_y", "validity": "confidence"}


@pytest.mark.parametrize(
    ("name", "settings", "flag", "answer"),
    [
        ("valid_is_1.csv", {}, "--lost-codes 0", {"lost_codes": ["0"]}),
        ("blink_zero.csv", {}, "--lost-at 0 0", {"lost_at": (0, 0)}),
        ("confidence.csv", {"columns": CONFIDENCE, "time_unit": "s"}, "--min-validity 0.6", {"min_validity": 0.6}),
    ],
)
def test_a_code_that_could_mean_lost_is_asked_about(name, settings, flag, answer):
    with pytest.raises(UserError, match=flag):
        table(name, **settings)
    assert len(table(name, **settings, **answer).fixations) == 2


def test_the_default_detector_suits_the_noise():
    assert pixels(table("noisy_60hz.csv", **PIXELS, **MEASURES), within=25) == THREE
    with pytest.raises(UserError, match=r"of the tracked time .* --smoothing-ms 20"):
        table("noisy_60hz.csv", detector="velocity", **PIXELS, **MEASURES)


def test_nanoseconds():
    scanpaths = table("nanoseconds.csv")
    assert pixels(scanpaths) == THREE
    assert scanpaths.fixations["onset_s"].to_list() == pytest.approx([0, 0.4, 0.8], abs=0.02)


def test_a_unit_for_each_time_column():
    columns = {"onset": "start_timestamp", "x": "norm_pos_x", "y": "norm_pos_y"}
    (trial,) = table("onset_s_duration_ms.csv", columns=columns, onset_unit="s", duration_unit="ms")
    assert trial.onset_s.tolist() == [0, 0.3, 0.6]
    assert trial.duration_s.tolist() == [0.25] * 3
    for unit in ("s", "ms"):
        with pytest.raises(UserError, match="--onset-unit and --duration-unit"):
            table("onset_s_duration_ms.csv", columns=columns, time_unit=unit)


def test_a_column_of_events():
    trials = {"time_unit": "ms", "trial_start": "start_trial", "trial_end": "stop_trial"}
    with pytest.raises(UserError, match="--columns message"):
        table("event_column.tsv", **trials)
    assert THREE[[1]] == pixels(table("event_column.tsv", columns={"message": "Event"}, **trials))
    assert pixels(table("event_column.tsv", time_unit="ms", eye="right")) == THREE + np.array([90, 0])


def test_no_column_joins_those_that_are_named():
    left = {"time": "TimeStamp", "x": "GazePointXLeft", "y": "GazePointYLeft"}
    assert pixels(table("event_column.tsv", time_unit="ms", columns=left)) == THREE - np.array([90, 0])


def test_fixations_are_not_taken_for_samples():
    name = "fixations_like_samples.tsv"
    xy = {"x": "MappedFixationPointX", "y": "MappedFixationPointY"}
    with pytest.raises(UserError):
        table(name, columns=xy, time_unit="ms")
    with pytest.raises(UserError, match="If its rows are fixations"):
        table(name, columns=xy | {"time": "Timestamp"}, time_unit="ms")
    timed = xy | {"onset": "Timestamp", "duration": "FixationDuration"}
    assert len(table(name, columns=timed, time_unit="ms").fixations) == 8


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("tables/german_thousands.csv", "", "'1.200' may have decimals or thousands"),
        ("tables/own_headers.csv", "--columns subjcet Who duration Len", "unknown column role 'subjcet'"),
        ("tables/own_headers.csv", "--columns duration Length", "no column for duration"),
        ("tables/stray_cell.xlsx", "", "stray cell"),
        ("tables/nanoseconds.csv", "--time-unit ms", "in ns, not ms"),
        ("tables/nanoseconds.csv", "--units deg", "in px, not deg"),
        ("tables/nanoseconds.csv", "--eye right", "no right eye"),
        ("tables/nanoseconds.csv", "--lost-codes 0", "--lost-codes has no effect"),
        ("tables/nanoseconds.csv", "--onset-unit s", "--onset-unit has no effect"),
        ("tables/nanoseconds.csv", "--threshold 30", "degrees need"),
        ("tables/nanoseconds.csv", "--detector tracker", "none of the tracker's own"),
        ("tables/nanoseconds.csv", "--format smi", "lacks the header"),
        ("tables/nanoseconds.csv", "--format smy", "unknown format 'smy'"),
        ("tables/nanoseconds.csv", "--origin top_left --screen-px 100 100", "far off the screen"),
        ("tables/blocks.csv", "--columns block none", "tells trials apart"),
        ("tables/blocks.csv", "--rows block 3", "no row with '3' under 'block'"),
        ("tables/blocks.csv", "--trial-start go", "--trial-start has no effect"),
        ("tables/blocks.csv", "--smoothing-ms 8", "--smoothing-ms has no effect"),
        ("tables/subject_id.csv", "--subject me", "names 2 subjects"),
        ("vendors/dataviewer_no_trial.txt", "--time-unit s", "in ms, not s"),
        ("vendors/dataviewer_no_trial.txt", "--eye left", "--eye has no effect"),
        ("vendors/eyelink_named.txt", "--detector adaptive --threshold 30", "--threshold has no effect"),
        ("vendors/eyelink_named.txt", "--detector tracker --threshold 50", "--threshold has no effect"),
        ("vendors/eyelink_named.txt", "--threshold -1", "threshold must be"),
        ("vendors/eyelink_named.txt", "--trial-start BEGIN", "matches no message"),
        ("vendors/eyelink_named.txt", "--trial-end (", "not a regular expression"),
        ("vendors/eyelink_named.txt", "--eye left", "no left eye"),
        ("vendors/eyelink_named.txt", "--units deg", "in screen_px, not deg"),
        ("vendors/eyelink_named.txt", "--columns x X", "--columns has no effect"),
        ("vendors/eyelink_named.txt", "--width-cm 53", "both --width-cm and --distance-cm"),
        ("vendors/smi_blink.txt", "--eye right", "no right eye"),
        ("vendors/prolab_fixation_columns.tsv", "", "--time-unit"),
        ("protocol/manifest.json", "", "a format that maze-gaze does not read"),
    ],
)
def test_a_refusal_names_its_cause(cli, name, flags, message):
    cli("import", CASES / name, "--out", "out.csv", *flags.split(), fails=message)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("name", "fixations"),
    [("gaze_before_onset.asc", 4), ("two_blocks_a_trial.asc", 4), ("feedback_image.asc", 4), ("continuous.asc", 3)],
)
def test_a_scanpath_lasts_as_long_as_its_maze(name, fixations):
    scanpaths = import_scanpaths(CASES / "protocol" / name, CASES / "protocol")
    assert [(trial.trial, len(trial.xy)) for trial in scanpaths] == [(number, fixations) for number in "1234"]
    for trial in scanpaths:
        assert trial.xy[0] == pytest.approx(scanpaths.mazes[trial.stimulus].entrance, abs=0.1)
        assert trial.onset_s[0] == 0


def test_trials_after_a_repeated_one_are_left_out_by_name(cli):
    protocol = CASES / "protocol"
    summary = cli("import", protocol / "trial_shown_twice.txt", "--manifest", protocol, "--out", "out.csv")
    assert "s1: 8, 9, 10" in summary
    assert "s1: 11" in summary
    assert [trial.trial for trial in read_scanpaths("out.csv")] == list("1234567")
    assert Path("out.quality.html").read_text().count("out of step") == 3
