"""Simulated gaze, written in each named format with blinks, messages and other sensors' rows, and read back."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maze_gaze_env.trackers import import_scanpaths
from maze_gaze_env.trackers.formats import FORMATS

WIDTH = 1920
HEIGHT = 1080
STOP_S = 0.4
MEASURES = {"screen_px": (WIDTH, HEIGHT), "width_cm": 53, "distance_cm": 60}


@dataclass(frozen=True)
class Sample:
    trial: int  # from 1
    seconds: float  # from the start of the session
    stop: int  # from 0 in the session
    x: float
    y: float
    lost: bool
    has_event: bool  # after it


@dataclass(frozen=True)
class Session:
    """Two trials with the same stops. A blink takes the last 80 ms of one stop."""

    rate: int
    stops: np.ndarray
    blink: int
    event_every: int
    decimal: str

    @property
    def samples(self):
        rng = np.random.default_rng(0)
        each = round(STOP_S * self.rate)
        for number in range(2 * len(self.stops) * each):
            stop, within = divmod(number, each)
            trial, own = divmod(stop, len(self.stops))
            x, y = rng.normal(self.stops[own], 0.4)
            lost = own == self.blink and within >= 0.8 * each
            yield Sample(trial + 1, number / self.rate, stop, x, y, lost, number % self.event_every == 0)

    def at(self, sample):
        return self.stops[sample.stop % len(self.stops)]

    def start_of(self, sample):
        return sample.stop * STOP_S

    def save(self, name, rows, separator="\t", above="", encoding="utf-8"):
        def cell(value):
            return f"{value:.5f}".replace(".", self.decimal) if isinstance(value, float) else str(value)

        header = list(dict.fromkeys(name for row in rows for name in row))
        lines = [header, *([cell(row.get(name, "")) for name in header] for row in rows)]
        Path(name).write_text(above + "\n".join(separator.join(line) for line in lines), encoding)
        return [name]


def eyelink(session):
    lines = ["** CONVERTED FROM P1.edf", f"MSG\t10 GAZE_COORDS 0 0 {WIDTH - 1} {HEIGHT - 1}"]
    samples = list(session.samples)
    for trial in (1, 2):
        own = [sample for sample in samples if sample.trial == trial]
        start = f"{1000 * own[0].seconds + 100 * trial:.1f}"
        lines += [
            f"MSG\t{start} TRIALID {trial}",
            f"START\t{start}\tLEFT",
            f"SAMPLES\tGAZE\tLEFT\tRATE\t{session.rate}",
        ]
        for sample in own:
            ms = f"{1000 * sample.seconds + 100 * trial:.1f}"
            position = "   .\t   ." if sample.lost else f"{sample.x:7.1f}\t{sample.y:7.1f}"
            lines.append(f"{ms}\t{position}\t  900.0\t...")
            if sample.has_event:
                lines += [f"MSG\t{ms} Größe 3", f"INPUT\t{ms}\t127"]
        for sample in {sample.stop: sample for sample in own}.values():
            onset = 1000 * session.start_of(sample) + 100 * trial
            x, y = session.at(sample)
            lines.append(f"EFIX L {onset:.1f}\t{onset + 320:.1f}\t320\t{x}\t{y}\t900")
        lines += [f"END\t{ms}\tSAMPLES\tEVENTS", f"MSG\t{float(ms) + 20} TRIAL_RESULT 0"]
        lines.append(f"MSG\t{float(ms) + 21} !V TRIAL_VAR image {trial}.png")
    Path("P1.dat").write_bytes(gzip.compress("\n".join(lines).encode()))
    return ["P1.dat"]


def data_viewer(session):
    rows = []
    for sample in {sample.stop: sample for sample in session.samples}.values():
        x, y = session.at(sample)
        rows.append(
            {
                "RECORDING_SESSION_LABEL": "P1",
                "Trial_Index_": 1,
                "TRIAL_INDEX": sample.trial,
                "CURRENT_FIX_INTEREST_AREA_LABEL": '"Hello',
                "CURRENT_FIX_X": x,
                "CURRENT_FIX_Y": y,
                "CURRENT_FIX_START": round(1000 * STOP_S) * (sample.stop % len(session.stops)),
                "CURRENT_FIX_DURATION": 320,
                "NEXT_FIX_X": ".",
            }
        )
    return session.save("report.xls", rows, encoding="utf-16")


def data_viewer_samples(session):
    rows = [
        {
            "RECORDING_SESSION_LABEL": "P1",
            "TRIAL_INDEX": sample.trial,
            "TIMESTAMP": 1000 * sample.seconds,
            "LEFT_GAZE_X": ".",
            "LEFT_GAZE_Y": ".",
            "RIGHT_GAZE_X": "." if sample.lost else sample.x,
            "RIGHT_GAZE_Y": "." if sample.lost else sample.y,
            "SAMPLE_MESSAGE": "KEY" if sample.has_event else ".",
        }
        for sample in session.samples
    ]
    return session.save("samples.xls", rows)


def tobii_pro_lab(session):
    rows = []
    for sample in session.samples:
        common = {
            "Recording timestamp [μs]": round(1e6 * sample.seconds),
            "Computer timestamp [μs]": 5,
            "Participant name": "P1",
            "Recording name": "Recording1",
            "Recording duration [ms]": 99,
            "Recording resolution height [px]": HEIGHT,
            "Recording resolution width [px]": WIDTH,
        }
        row = common | {"Sensor": "Eye Tracker", "Presented Stimulus name": f"{sample.trial}.png"}
        row |= {"Validity left": "Invalid", "Validity right": "Valid", "Eye movement type": "EyesNotFound"}
        if not sample.lost:
            row |= {"Eye movement type": "Fixation", "Eye movement type index": sample.stop + 1}
            row["Eye movement event duration [ms]"] = 400
            x, y = session.at(sample)
            for unit, scale in {"MCS norm": 0.001, "DACS mm": 0.3, "DACS px": 1}.items():
                row |= {f"Fixation point X [{unit}]": x * scale, f"Fixation point Y [{unit}]": y * scale}
                for eye in ("", " right"):
                    row[f"Gaze point{eye} X [{unit}]"] = sample.x * scale
                    row[f"Gaze point{eye} Y [{unit}]"] = sample.y * scale
        rows.append(row)
        if sample.has_event:
            rows += [common | {"Sensor": "Mouse", "Mouse position X [DACS px]": 3}, common | {"Event": "KeyboardEvent"}]
    return session.save("export.tsv", rows, encoding="utf-8-sig")


def tobii_sdk(session):
    rows = []
    for sample in session.samples:
        point = "(nan, nan)" if sample.lost else f"({sample.x / WIDTH}, {sample.y / HEIGHT})"
        row = {"device_time_stamp": 10**12 + round(1e6 * sample.seconds), "trial": sample.trial}
        for eye in ("left", "right"):
            row[f"{eye}_gaze_point_on_display_area"] = f'"{point}"'
            row[f"{eye}_gaze_point_in_user_coordinate_system"] = '"(1.5, 2.5, 3.5)"'
            row[f"{eye}_gaze_point_validity"] = 0 if sample.lost else 1
        rows.append(row)
    return session.save("P1.csv", rows, ",")


def tobii_old_sdk(session):
    rows = []
    for sample in session.samples:
        row = {"RelTimestamp": 1000 * sample.seconds, "trial": sample.trial}
        for eye in "LR":
            row |= {f"{eye}GazePos2dx": sample.x / WIDTH, f"{eye}GazePos2dy": sample.y / HEIGHT, f"{eye}Validity": 0}
            if sample.lost:
                row |= {f"{eye}GazePos2dx": -1, f"{eye}GazePos2dy": -1, f"{eye}Validity": 4}
        rows.append(row)
    return session.save("P1.tsv", rows)


def gazepoint(session):
    rows = []
    for sample in session.samples:
        zero = (sample.trial - 1) * STOP_S * len(session.stops)
        x, y = session.at(sample)
        rows.append(
            {
                "MEDIA_NAME": f"{sample.trial}.png",
                "TIME(2024/01/01 10:00:00.000)": sample.seconds - zero,
                "TIMETICK(f=10000000)": 7,
                "FPOGX": x / WIDTH,
                "FPOGY": y / HEIGHT,
                "FPOGS": session.start_of(sample) - zero,
                "FPOGD": sample.seconds - session.start_of(sample),
                "FPOGID": sample.stop,
                "FPOGV": 0 if sample.lost else 1,
                "BPOGX": 0.1 if sample.lost else sample.x / WIDTH,
                "BPOGY": -0.4 if sample.lost else sample.y / HEIGHT,
                "BPOGV": 0 if sample.lost else 1,
                "USER": "KEY" if sample.has_event else "",
                "": "",
            }
        )
    return session.save("P1.csv", rows, ";")


def smi(session):
    rows = []
    for sample in session.samples:
        row = {"Time": 10**9 + round(1e6 * sample.seconds), "Type": "SMP", "Trial": sample.trial}
        rows.append(row | {"L POR X [px]": 0.0 if sample.lost else sample.x})
        rows[-1] |= {"L POR Y [px]": 0.0 if sample.lost else sample.y, "Stimulus": f"{sample.trial}.png"}
        if sample.has_event:
            rows.append(row | {"Type": "MSG", "L POR X [px]": "# Message: key 1,5"})
    above = f"## [iView]\n## Subject:\tP1\n## Calibration Area:\t{WIDTH}\t{HEIGHT}\n"
    above += "## Stimulus Dimension [mm]:\t530\t300\n## Head Distance [mm]:\t600\n##\n"
    return session.save("Samples.txt", rows, above=above)


def bids(session):
    names = []
    shown = {"ScreenResolution": [WIDTH, HEIGHT], "ScreenOrigin": ["top", "left"]}
    Path("task-a_events.json").write_text(json.dumps({"StimulusPresentation": shown}))
    for run in (1, 2):
        for number, (eye, offset) in enumerate({"left": -20, "right": 20}.items(), 1):
            stem = f"sub-P1_task-a_run-{run}_recording-eye{number}_physio"
            about = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "RecordedEye": eye}
            about |= {"SamplingFrequency": session.rate, "timestamp": {"Units": "ms"}}
            Path(f"{stem}.json").write_text(json.dumps(about | {"x_coordinate": {"Units": "pixel"}}))
            lines = [
                f"{1000 * sample.seconds}\t" + ("n/a\tn/a" if sample.lost else f"{sample.x + offset}\t{sample.y}")
                for sample in session.samples
                if sample.trial == run
            ]
            names.append(f"{stem}.tsv.gz")
            Path(names[-1]).write_bytes(gzip.compress("\n".join(lines).encode("utf-8-sig")))
    return names


NAMED = {format.name: format for format in FORMATS if format.name != "table"}
WITH_OWN_FIXATIONS = ["eyelink", "data-viewer", "tobii-pro-lab", "gazepoint"]
GRID = [(float(x), float(y)) for x in range(200, 1800, 300) for y in range(200, 1000, 300)]
sessions = st.builds(
    Session,
    rate=st.sampled_from([60, 120, 250, 500]),
    stops=st.lists(st.sampled_from(GRID), min_size=2, max_size=4, unique=True).map(np.array),
    blink=st.integers(0, 3),
    event_every=st.integers(3, 50),
    decimal=st.sampled_from(".,"),
)


def written(name, session):
    return globals()[name.replace("-", "_")](session)


def assert_read_back(scanpaths, session):
    scale = (WIDTH, HEIGHT) if scanpaths.units == "screen_fraction" else 1
    assert scanpaths.subjects == ["P1"]
    assert len(scanpaths) == 2
    for trial in scanpaths:
        assert trial.xy * scale == pytest.approx(session.stops, abs=1)
        assert trial.onset_s == pytest.approx(STOP_S * np.arange(len(session.stops)), abs=0.035)
        assert trial.duration_s == pytest.approx(0.34, abs=0.065)


@pytest.mark.parametrize("name", NAMED)
@settings(max_examples=8)
@given(session=sessions, measured=st.booleans())
def test_every_named_format_gives_back_its_fixations(name, session, measured):
    scanpaths = import_scanpaths(written(name, session), **(MEASURES if measured else {}))
    assert scanpaths.notes["formats"] == [NAMED[name].title]
    assert_read_back(scanpaths, session)


@pytest.mark.parametrize("name", WITH_OWN_FIXATIONS)
@settings(max_examples=5)
@given(session=sessions)
def test_the_vendors_own_fixations(name, session):
    scanpaths = import_scanpaths(written(name, session), detector="tracker", format=name)
    assert scanpaths.detector == {"name": "tracker"}
    assert_read_back(scanpaths, session)


SESSION = Session(120, np.array(GRID[:3]), blink=1, event_every=7, decimal=".")


@pytest.mark.parametrize("name", ["eyelink", "tobii-pro-lab", "smi", "bids"])
def test_the_screen_comes_from_the_file(name):
    screen = import_scanpaths(written(name, SESSION)).screen
    assert (screen.width_px, screen.height_px) == (WIDTH, HEIGHT)


@pytest.mark.parametrize("name", ["eyelink", "tobii-pro-lab", "gazepoint", "smi"])
def test_the_stimulus_comes_from_the_file(name):
    assert [trial.stimulus for trial in import_scanpaths(written(name, SESSION))] == ["1.png", "2.png"]


def test_one_of_two_bids_files_can_be_chosen():
    trial, _ = import_scanpaths(bids(SESSION), eye="right")
    assert trial.xy == pytest.approx(SESSION.stops + np.array([20, 0]), abs=1)


def test_gazepoints_list_of_fixations():
    (name,) = gazepoint(SESSION)
    header, *lines = Path(name).read_text().splitlines()
    valid = [(sample.stop, line) for sample, line in zip(SESSION.samples, lines, strict=True) if not sample.lost]
    Path(name).write_text("\n".join([header, *dict(valid).values()]))
    assert_read_back(import_scanpaths(name), SESSION)
