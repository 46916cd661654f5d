"""Adding the li2022 data set, from a small simulated copy of the authors' repository."""

import functools
import http.server
import io
import json
import shutil
import tarfile
import threading
from pathlib import Path

import numpy as np
import pytest

from maze_gaze_env import generate_mazes
from maze_gaze_env.datasets import is_test_maze, li2022

MAZE = generate_mazes(1, seed=2)[0]


@pytest.fixture
def repository(tmp_path):
    y, x = np.nonzero((MAZE.image == 0) & (np.indices((39, 39)).sum(0) % 2 == 1))
    walls = [
        [[i // 2 + i % 2, (38 - j) // 2 + j % 2], [i // 2 + 1, (38 - j) // 2 + 1]]
        for i, j in zip(x.tolist(), y.tolist(), strict=True)
    ]
    gaze = (MAZE.path[[0, 5]].repeat(200, 0) + 0.5) * 0.7 / 39
    trace = {
        "eye_x": (0.15 + gaze[:, 0]).tolist(),
        "eye_y": (0.8 - gaze[:, 1]).tolist(),
        "flag_saccade": [190 <= i < 210 for i in range(400)],
    }
    files = {
        "maze_stimuli_full_200trial_2repeat/00001": [20, 20, ((MAZE.path - [0, 38]) // [2, -2]).tolist(), walls, {}],
        "human_eye_data/S1/1.json": trace,
        "human_eye_data/S2/1.json": {key: values[:50] for key, values in trace.items()},
        "never_run.py": "raise SystemExit",
    }
    files |= {
        f"saved_models/{part}cnn-{name}0.2-it1850000.pt": ""
        for part in ("mem", "saccade")
        for name in li2022.OBJECTIVES
    }
    for name, content in files.items():
        (path := tmp_path / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    return tmp_path / "repo"


@pytest.fixture
def server(tmp_path):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            content = source.read()
            output.write(content[: len(content) // 2] if self.path.endswith("?cut") else content)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def archive(repository, kind="gztar"):
    return Path(shutil.make_archive("repo", kind, repository.parent, "repo"))


def check_added():
    scanpaths = li2022.load()
    (trial,) = scanpaths
    assert scanpaths.mazes == {"1": MAZE}
    assert trial.xy == pytest.approx(MAZE.path[[0, 5]], abs=1e-4)
    assert (trial.onset_s.tolist(), trial.duration_s.tolist()) == ([0, 0.21], [0.19, 0.19])
    assert scanpaths.notes["excluded"] == [{"subject": "S2", "trial": "1", "reason": "no fixation"}]


@pytest.mark.parametrize("kind", [None, "gztar", "zip"])
def test_from_a_folder_or_an_archive(cli, repository, kind):
    cli("data", "add", "li2022", "--from", archive(repository, kind) if kind else repository)
    check_added()
    assert "already" in cli("data", "add", "li2022")
    cli("data", "add", "li2022", "--from", repository, fails="add --replace")
    cli("data", "add", "li2022", "--from", repository, "--replace")
    check_added()


def test_an_interrupted_download_leaves_nothing(cli, repository, server, monkeypatch):
    url = f"{server}/{archive(repository).name}"
    for broken, message in [(f"{url}?cut", "truncated"), (f"{url}.gone", "could not download")]:
        monkeypatch.setattr(li2022, "URL", broken)
        cli("data", "add", "li2022", fails=message)
        assert not list(li2022.home().parent.iterdir())
    monkeypatch.setattr(li2022, "URL", url)
    cli("data", "add", "li2022")
    check_added()


@pytest.mark.parametrize("cut", [5, 300])
def test_a_truncated_archive(cli, repository, cut):
    path = archive(repository)
    path.write_bytes(path.read_bytes()[:-cut])
    cli("data", "add", "li2022", "--from", path, fails="truncated")
    cli("benchmark", "--agents", "random", "--humans", "li2022", fails="data add li2022")


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_copy_that_is_cut_short(cli, repository, version):
    shutil.copy(repository / "human_eye_data/S1/1.json", repository / "human_eye_data/S2")
    cli("data", "add", "li2022", "--from", repository)
    table, companion = li2022.file("fixations.csv"), li2022.file("fixations.json")
    if version == 1:
        about = {key: value for key, value in json.loads(companion.read_text()).items() if key != "fixations"}
        companion.write_text(json.dumps(about | {"version": 1}))
    assert li2022.load().subjects == ["S1", "S2"]
    whole = table.read_text()
    for cut in (whole.index("S2"), len(whole) - 3):
        table.write_text(whole[:cut])
        cli("benchmark", "--agents", "random", "--humans", "li2022", fails="--replace")
    cli("data", "add", "li2022", fails="--replace")


def test_an_incomplete_copy(cli, repository):
    shutil.rmtree(repository / "saved_models")
    cli("data", "add", "li2022", "--from", repository, fails="lacks")


def test_members_cannot_escape(cli, repository, tmp_path):
    with tarfile.open(path := archive(repository, "tar"), "a") as tar:
        for name in ("../escaped", str(tmp_path / "escaped")):
            tar.addfile(tarfile.TarInfo(name), io.BytesIO())
        link = tarfile.TarInfo("repo/human_eye_data/S3/1.json")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "escaped")
        tar.addfile(link)
    cli("data", "add", "li2022", "--from", path)
    check_added()
    assert not list(tmp_path.parent.rglob("escaped"))


def test_weights_that_are_not_weights_are_refused(cli, repository):
    cli("data", "add", "li2022", "--from", repository)
    cli("benchmark", "--agents", "li2022-sim", fails="plain weights")


def test_a_quarter_of_other_mazes_are_test_mazes():
    assert np.mean([is_test_maze(maze) for maze in generate_mazes(1000, seed=0)]) == pytest.approx(0.25, abs=0.04)
