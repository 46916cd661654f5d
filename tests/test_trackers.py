"""Tracker files: small simulated ones for each known fault, and real ones where they are at hand."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from maze_gaze_env import read_scanpaths
from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.scanpaths.detection import Detector, Trace
from maze_gaze_env.scanpaths.table_sources import open_table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers import ImportSettings, import_scanpaths
from maze_gaze_env.trackers.formats import eyelink
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_env.trackers.manifest import read_manifest

STOPS = np.array([(300.0, 400), (700, 400), (700, 800)])
SCREEN = {"screen_px": (1920, 1080), "width_cm": 53, "distance_cm": 60}


def gaze(stops=STOPS, rate=1000):
    """Milliseconds and positions: 270 ms on each stop, and 30 ms between."""
    ms = np.arange(0, 300 * len(stops) - 30, 1000 / rate)
    knots = (300 * np.arange(len(stops))[:, None] + [0, 270]).ravel()
    return ms, np.stack([np.interp(ms, knots, axis.repeat(2)) for axis in stops.T], 1)


def block(
    start=1000, eyes=("LEFT",), rate=1000, stops=STOPS, lost=None, extra="", end=True, kind="GAZE", stamp="{:.1f}"
):
    """`lost` is {eye: (from ms, to ms)}. The right eye is 10 px to the right."""
    sides = "\t".join(eyes)
    lines = [f"START\t{start} \t{sides}\tSAMPLES\tEVENTS", f"SAMPLES\t{kind}\t{sides}\tRATE\t{rate:.2f}\tTRACKING\tCR"]
    for ms, (x, y) in zip(*gaze(stops, rate), strict=True):
        cells = [stamp.format(start + (ms if "." in stamp else int(ms)))]
        for eye in eyes:
            low, high = (lost or {}).get(eye, (0, 0))
            cells += (
                ["   .", "   .", "    0.0"]
                if low <= ms < high
                else [f"{x + 10 * (eye == 'RIGHT'):7.1f}", f"{y:7.1f}", "  900.0"]
            )
        lines.append("\t".join([*cells, "." * (1 + 2 * len(eyes))]) + extra)
    return "\n".join(lines + [f"END\t{start + int(ms) + 1} \tSAMPLES\tEVENTS\tRES\t 38.0\t 38.0"] * end) + "\n"


def load(text, name="s1.asc", encoding="utf-8", **settings):
    Path(name).write_bytes(text.encode(encoding))
    return import_scanpaths(name, **SCREEN | settings)


def blocks_of(path):
    return eyelink.FORMAT.read(open_table(path), ImportSettings()).blocks


def positions(scanpaths):
    return pytest.approx(scanpaths.fixations.select("x", "y").to_numpy(), abs=1)


@given(
    st.sampled_from([250, 500, 1000, 2000]),
    st.sampled_from([("LEFT",), ("RIGHT",), ("LEFT", "RIGHT")]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_rate_and_eye(rate, eyes, newline, spaces):
    scanpaths = load(block(eyes=eyes, rate=rate).replace("\n", newline).replace("\t", " " if spaces else "\t"))
    assert STOPS + np.array([10 * eyes.count("RIGHT") / len(eyes), 0]) == positions(scanpaths)
    assert scanpaths.fixations["duration_s"].to_numpy() == pytest.approx(0.265, abs=0.012)
    assert (scanpaths.units, scanpaths.detector["name"], scanpaths.screen.width_cm) == ("screen_px", "velocity", 53)


def test_2000_hz_with_each_timestamp_twice():
    assert positions(load(block(rate=2000, stamp="{}"))) == STOPS
    (recorded,) = blocks_of(Path("s1.asc"))
    assert set(np.diff(recorded.time).round(7)) == {0.0005}


def test_the_eye_changes_between_blocks():
    first, second, third = load(block() + block(3000, ["RIGHT"]) + block(5000, ["LEFT", "RIGHT"]), eye="left")
    assert [trial.xy[0, 0] for trial in (first, second, third)] == pytest.approx([300, 310, 300], abs=1)
    assert [trial.trial for trial in (first, second, third)] == ["1", "2", "3"]


def test_one_eye_blinks_and_the_other_stays():
    assert STOPS + np.array([5, 0]) == positions(load(block(eyes=["LEFT", "RIGHT"], lost={"LEFT": (350, 500)})))
    assert len(import_scanpaths("s1.asc", eye="left", **SCREEN).fixations) == 2


@pytest.mark.parametrize(
    "text",
    [
        block(extra="\t 5000.0\t 4000.0\t  600.0 ............."),
        block(lost={"LEFT": (0, 40)}),
        "MSG\t900 Größe 日本\n" + block(),
        block(end=False)[:-22],
    ],
    ids=["remote mode", "starts with missing samples", "non-ASCII message", "cut short"],
)
def test_oddities_change_nothing(text):
    assert positions(load(text)) == STOPS


def test_no_end_before_the_next_calibration():
    calibration = ">>>>>>> CALIBRATION (HV9,P-CR) FOR LEFT: <<<<<<<<<\n\t  -65     6   -72     7\n   5.4e-05  81.6\n"
    assert np.vstack([STOPS, STOPS]) == positions(load(block(end=False) + calibration + block(9000)))


def test_messages_name_and_split_trials():
    lines = block(stops=np.vstack([STOPS, STOPS + 50])).splitlines()
    lines.insert(887, "MSG\t1885 TRIALID b\nMSG\t1886 !V TRIAL_VAR image cat.png")
    a, b = load("MSG\t990 TRIALID a\n" + "\n".join(lines))
    assert (a.trial, a.stimulus, b.trial, b.stimulus) == ("a", "a", "b", "cat.png")
    assert b.xy == pytest.approx(STOPS + 50, abs=1)
    assert b.onset_s[0] < 0.03


@pytest.mark.parametrize("message", ["TRIAL_VAR image {}", "IMGLOAD FILL {}", "IMGLOAD CENTER {} 960 540 800 600"])
def test_an_images_name_may_hold_spaces(message):
    (trial,) = load(block() + "MSG\t1500 !V " + message.format(r"C:\My Study 2\beach 1.png"))
    assert trial.stimulus == r"C:\My Study 2\beach 1.png"


def test_a_trackers_fixation_can_be_shared_between_the_trials_that_it_spans():
    lines = [
        "START 1000 LEFT EVENTS",
        "MSG 1000 TRIALID a",
        "MSG 1600 TRIALID b",
        "EFIX L 1000 2049 1050 300 400 900",
        "MSG 2000 TRIALID c",
        "EFIX L 2100 2399 300 700 400 900",
    ]
    assert [trial.trial for trial in load("\n".join(lines))] == ["a", "c"]
    a, b, c = load("\n".join(lines), cut_fixations=True)
    assert [trial.xy[:, 0].tolist() for trial in (a, b, c)] == [[300], [300], [700]]  # c's 49 ms are no fixation
    assert np.hstack([a.duration_s, b.duration_s, c.duration_s]) == pytest.approx([0.6, 0.4, 0.3])
    assert (b.onset_s[0], c.onset_s[0]) == (0, 0.1)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.asc", block(kind="HREF"), "HREF"),
        ("a.edf", "SR_RESEARCH", "edf2asc"),
        ("a.asc", "hello", "no samples"),
        ("a.csv", "Clock,x,y\n1,2,3", "samples or fixations"),
        ("a.csv", "a,b\n1,2", "--columns"),
    ],
)
def test_refusals(cli, name, text, message):
    Path(name).write_text(text)
    cli("import", name, "--out", "out.csv", fails=message)
    assert not Path("out.csv").exists()


def test_a_gap_at_60_hz_is_neither_a_saccade_nor_a_fixation():
    time = np.r_[:20, 30:50] / 60
    trace = Trace("s", "1", "a", time, np.repeat([[(0.0, 0), (9, 0)]], 20, axis=1))
    detection = Detector().detect(trace, trace.eyes)
    assert len(detection.saccades) == 0
    assert detection.trial.duration_s == pytest.approx([1 / 3, 1 / 3])
    assert trace.loss == pytest.approx(0.2)


def test_the_edges_of_a_blink_are_not_saccades():
    eye = np.zeros((600, 2))
    eye[280:300, 1], eye[300:400] = np.linspace(0, 6, 20), np.nan
    trace = Trace("s", "1", "a", np.arange(600) / 1000, eye[None])
    detection = Detector().detect(trace, trace.eyes)
    assert len(detection.saccades) == 0
    assert detection.trial.xy == pytest.approx(np.zeros((2, 2)), abs=0.01)


def test_a_table_of_samples_with_a_mapping():
    ms, xy = gaze(rate=300)
    text = pl.DataFrame({"Clock": ms * 1000, "GX": xy[:, 0], "GY": xy[:, 1]}).write_csv(
        separator=";", decimal_comma=True
    )
    settings = {"columns": {"time": "Clock", "x": "GX", "y": "GY"}, "units": "screen_px", "origin": "top_left"}
    assert positions(load(text, "s.csv", time_unit="us", **settings)) == STOPS
    for unit, message in [(None, "--time-unit"), ("ms", "samples a second")]:
        with pytest.raises(ValueError, match=message):
            load(text, "s.csv", time_unit=unit, **settings)


def test_fixation_reports_need_no_mapping(cli):
    header = "RECORDING_SESSION_LABEL\tTRIAL_INDEX\tCURRENT_FIX_X\tCURRENT_FIX_Y\tCURRENT_FIX_DURATION\n"
    Path("r.xls").write_text(
        header + "<script>\t1\t10.5\t20\t200\n<script>\t1\t.\t.\t.\n<script>\t2\t30\t40\t150\n", "utf-16"
    )
    assert "no position" in cli("import", "r.xls", "--out", "r.csv")
    assert read_scanpaths("r.csv").fixations.select("trial", "x", "duration_s").rows() == [
        ("1", 10.5, 0.2),
        ("2", 30, 0.15),
    ]
    page = Path("r.quality.html").read_text()
    assert "no position" in page and "&lt;script&gt;" in page and "<script>" not in page
    cli("import", "r.xls", "--out", "r.csv", fails="already exists")

    Path("w.csv").write_text('"",VP,trial,Img,x,y,fixdur\n"1",1,1,86,20.1,13.3,98\n')
    assert import_scanpaths("w.csv").fixations.row(0) == ("1", "1", "86", 0, 20.1, 13.3, None, 0.098)


@pytest.mark.parametrize(
    ("units", "origin", "xy"),
    [
        ("screen_px", "bottom_left", (1460, 740)),
        ("screen_px", "center", (500, 200)),
        ("screen_fraction", "top_left", (1460 / 1920, 340 / 1080)),
        ("deg", "center", np.degrees(np.arctan([500 / 2400, 200 / 2400]))),
    ],
)
def test_geometry(units, origin, xy):
    assert Geometry(units, origin, Screen(1920, 1080, 48, 60)).to_screen(np.array([xy], float))[0] == pytest.approx(
        [1460, 340]
    )


def test_from_stimuli_to_the_benchmark(cli):
    cli("stimuli", "--screen-px", 1920, 1080, "--width-cm", 53, "--distance-cm", 60, "--count", 12)
    manifest, listed, rng = read_manifest("stimuli"), pl.read_csv("stimuli/trials.csv"), np.random.default_rng(0)
    mazes = [manifest.mazes[Path(image).stem] for image in listed["image"]]
    stops = [
        (m.path[[*range(0, len(m.path) - 2, 4), -1]] + 0.5) * manifest.scale + [manifest.left, manifest.top]
        for m in mazes
    ]
    picture = Image.open(Path("stimuli", listed["image"][0])).convert("RGB")
    assert [picture.getpixel(tuple(xy)) for xy in (stops[0][0], stops[0][1], (5, 5))] == [
        (255, 92, 92),
        (255, 255, 255),
        (0, 0, 0),
    ]

    def record(file, first):
        blocks = [
            f"MSG\t{9000 * i} TRIALID {i + first}\n"
            + block(9000 * i + 10, rate=250, stops=xy + rng.normal(0, 4, xy.shape))
            for i, xy in enumerate(stops)
        ]
        Path(file).write_text("".join(blocks) + "MSG\t200000 TRIALID practice\n" + block(200010))

    record("a.asc", 1), record("b.asc", 1), record("from0.asc", 0)
    cli("import", "from0.asc", "--manifest", "stimuli", "--out", "lab.csv", fails="numbered from 1")
    assert "not in the manifest" in cli("import", "a.asc", "b.asc", "--manifest", "stimuli", "--out", "lab.csv")
    assert next(iter(read_scanpaths("lab.csv"))).xy[-1] == pytest.approx(mazes[0].exit, abs=1)
    cli("train", "scenewalk", "--humans", "lab.csv", "--iterations", 5, "--out", "run")
    cli("benchmark", "--agents", "run", "random", "--humans", "lab.csv", "--runs", 4)
    results = json.loads(Path("results/results.json").read_text())
    assert results["data"]["test_only"]
    assert results["agents"]["run"]["bits"]["mean"] > 2


@pytest.mark.parametrize(
    ("file", "detector", "fixations", "samples"),
    [
        ("eyeris/memory.asc", "tracker", 13, 20_767),
        ("pymovements/eyelink_binocular_example.asc", "tracker", 2, 368),
        ("pymovements/eyelink_monocular_2khz_example.asc", "tracker", 2, 16),
        ("pypillometry/002_rlmw_events_short.asc", "tracker", 129, 0),
        ("pypillometry/002_rlmw_samples_short.asc", "adaptive velocity", pytest.approx(115, abs=25), 20_465),
        ("i2mc_tobii/participant1_1.tsv", "adaptive velocity", pytest.approx(6, abs=4), None),
    ],
)
def test_real_files_with_no_settings(reference, cli, file, detector, fixations, samples):
    cli("import", reference / "trackers" / file, "--out", "out.csv")
    scanpaths = read_scanpaths("out.csv")
    assert (scanpaths.detector["name"], len(scanpaths.fixations)) == (detector, fixations)
    if samples is not None:
        assert sum(len(recorded.time) for recorded in blocks_of(reference / "trackers" / file)) == samples


def events(*lines):
    return "\n".join(["START 1000 LEFT EVENTS", "EVENTS GAZE LEFT", *lines, "END 9000"])


@pytest.fixture
def one_maze(cli):
    """The image of trial 1, and its entrance on the screen."""
    cli("stimuli", "--screen-px", 1920, 1080, "--width-cm", 53, "--distance-cm", 60, "--count", 1)
    _, image, x, y = pl.read_csv("stimuli/trials.csv").row(0)
    return image, f"{x} {y}"


@pytest.mark.parametrize(
    "shown",
    [
        ["MSG 2000 SYNCTIME"],
        ["MSG 2000 !V IMGLOAD FILL {}"],
        ["MSG 1010 !V IMGLOAD FILL {}", "MSG 2000 SYNCTIME"],
        ["MSG 1010 !V IMGLOAD FILL cross.png", "MSG 2000 !V IMGLOAD FILL {}"],
        ["MSG 2000 SYNCTIME", "MSG 5001 !V TRIAL_VAR image {}"],
    ],
)
def test_a_scanpath_begins_on_the_fixation_in_progress_and_ends_at_the_next_display(one_maze, shown):
    image, entrance = one_maze
    text = events(
        "MSG 1000 TRIALID 1",
        "EFIX L 1000 1499 500 960 540 900",
        f"EFIX L 1530 2029 500 {entrance} 900",
        "EFIX L 2100 4299 2200 900 500 900",
        "MSG 4000 !V IMGLOAD FILL feedback.png",
        "EFIX L 4400 4699 300 100 100 900",
        "MSG 5000 TRIAL_RESULT 0",
        *(message.format(image) for message in shown),
    )
    (trial,) = load(text, manifest="stimuli")
    assert trial.onset_s.tolist() == [0, 0.1]
    assert trial.duration_s.tolist() == [0.03, 1.9]


def test_a_trial_holds_its_blocks_and_ends_at_its_result():
    text = "MSG 990 TRIALID a\n" + block() + block(3000) + "MSG 3580 TRIAL_RESULT 0\n"
    scanpaths = load(text)
    (trial,) = scanpaths
    assert trial.onset_s == pytest.approx([0, 0.3, 0.6, 2, 2.3], abs=0.02)
    assert [(one["count"], one["what"]) for one in scanpaths.notes["findings"]] == [(290, "outside any trial")]


def test_overlapping_fixations_are_refused():
    with pytest.raises(ValueError, match="before the one above it ends"):
        load(events("EFIX L 1000 1499 500 1 1 900", "EFIX L 1200 1699 500 2 2 900"))


def test_overlapping_fixations_in_a_table_are_refused():
    with pytest.raises(ValueError, match="before the one above it ends"):
        load("x,y,onset_ms,duration_ms\n1,1,0,500\n2,2,300,100\n", "s.csv")


def test_gaze_far_off_the_screen_is_counted(cli):
    Path("s.asc").write_text("MSG 1 GAZE_COORDS 0 0 1919 1079\n" + block(stops=np.vstack([STOPS, (700, 5000)])))
    summary = cli("import", "s.asc", "--out", "out.csv", "--width-cm", 53, "--distance-cm", 60)
    assert "Kept: 1 fixation far off the screen" in summary
    assert "1 fixation far off the screen" in Path("out.quality.html").read_text()


def test_rows_of_each_eye_are_not_mixed():
    ms, xy = gaze(rate=250)
    eyes = {"L": 0, "R": 50}
    rows = [f"{t},{eye},{x + shift},{y}" for t, (x, y) in zip(ms, xy, strict=True) for eye, shift in eyes.items()]
    text = "\n".join(["time_ms,eye,x,y", *rows])
    settings = {"units": "screen_px", "origin": "top_left"}
    with pytest.raises(ValueError, match="--rows HEADER VALUE"):
        load(text, "s.csv", **settings)
    assert positions(load(text, "s.csv", rows={"eye": "R"}, **settings)) == STOPS + np.array([50, 0])


def test_samples_whose_time_runs_backwards_are_refused():
    with pytest.raises(ValueError, match="line 4: time_ms is earlier than the sample before"):
        load("time_ms,x,y\n0,1,1\n4,1,1\n0,1,1\n", "s.csv")


@given(st.binary(max_size=60), st.sampled_from(["", "time_ms,x,y\n0,1,1\n", "x\ty\tfixdur\n", block()[:90]]))
def test_no_file_gives_a_traceback(noise, start):
    Path("any.txt").write_bytes(start.encode() + noise)
    try:
        assert import_scanpaths("any.txt").notes["formats"]
    except UserError as error:
        assert "\n" not in str(error)
