"""Adding the li2022 data set, from a small simulated copy of the authors' repository."""

import functools
import hashlib
import http.server
import io
import json
import shutil
import tarfile
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from maze_gaze_env import generate_mazes, read_scanpaths
from maze_gaze_env.datasets import is_test_maze, li2022
from maze_gaze_env.datasets.progress import Progress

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
        def send_header(self, keyword, value):
            if not (keyword == "Content-Length" and self.path.endswith("?unsized")):
                super().send_header(keyword, value)

        def copyfile(self, source, output):
            content = source.read()
            output.write(content[: len(content) // 2] if self.path.endswith("?cut") else content)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.fixture
def publish(repository, monkeypatch):
    """Declare the simulated repository's content to be the published data set, at a URL."""
    weights = next((repository / "saved_models").iterdir()).read_bytes()
    digests = dict.fromkeys(li2022.NETWORK_SHA256, hashlib.sha256(weights).hexdigest())
    monkeypatch.setattr(li2022, "NETWORK_SHA256", digests)
    monkeypatch.setattr(li2022, "li2022_numbers", lambda: {MAZE.digest: 0})

    def at(url, sha256=None):
        monkeypatch.setattr(li2022, "SOURCE", replace(li2022.SOURCE, url=url, sha256=sha256))

    return at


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


def test_an_interrupted_download_leaves_nothing(cli, repository, server, publish):
    url = f"{server}/{archive(repository).name}"
    for broken, message in [(f"{url}?cut", "truncated"), (f"{url}.gone", "could not download")]:
        publish(broken)
        cli("data", "add", "li2022", fails=message)
        assert not list(li2022.home().parent.iterdir())
    publish(url)
    cli("data", "add", "li2022")
    check_added()


def test_a_download_must_have_the_declared_checksum(cli, repository, server, publish):
    path = archive(repository)
    publish(f"{server}/{path.name}", sha256="0" * 64)
    cli("data", "add", "li2022", fails="does not match")
    assert not li2022.is_added()
    publish(f"{server}/{path.name}", sha256=hashlib.sha256(path.read_bytes()).hexdigest())
    assert "differs" not in cli("data", "add", "li2022")
    check_added()


@pytest.mark.parametrize("part", ["memcnn-sim", "the mazes"])
def test_a_download_must_hold_what_was_published_but_an_own_copy_need_not(cli, repository, server, publish, part):
    if part == "the mazes":
        walls = [[[x, y], [x + 1, y]] for x in range(20) for y in range(1, 20)]
        straight_across = [20, 20, [[x, 5] for x in range(20)], walls]
        (repository / "maze_stimuli_full_200trial_2repeat/00002").write_text(json.dumps(straight_across))
    else:
        (repository / f"saved_models/{part}0.2-it1850000.pt").write_text("other weights")
    publish(f"{server}/{archive(repository).name}")
    cli("data", "add", "li2022", fails=f"published, in {part}:")
    assert not li2022.is_added()
    assert f"published, in {part}." in cli("data", "add", "li2022", "--from", repository)


def test_the_reference_copy_has_the_declared_mazes_and_networks(real_data):
    assert li2022.unpublished_parts() == []


@pytest.mark.parametrize("states_its_size", [True, False])
def test_progress_is_counted_in_bytes(repository, server, states_its_size):
    reports = []

    class Recorded(Progress):
        def downloaded(self, count, total):
            reports.append((count, total))

    path = archive(repository, "tar")
    size = path.stat().st_size
    query = "" if states_its_size else "?unsized"
    li2022.add(f"{server}/{path.name}{query}", progress=Recorded())
    counts = [count for count, _ in reports]
    assert counts == sorted(counts)
    assert counts[0] < size == counts[-1]
    assert {total for _, total in reports} == {size if states_its_size else None}


def test_the_declared_geometry_travels_with_the_scanpaths(repository, monkeypatch):
    assert li2022.add(repository).maze_px_per_degree == 39 / 14
    monkeypatch.setattr(li2022, "PIXELS_PER_DEGREE", 2.0)
    li2022.add(repository, overwrite=True)
    assert read_scanpaths(li2022.file("fixations.csv")).maze_px_per_degree == 2.0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("human_eye_data/S1/1.json", "{"),
        ("human_eye_data/S1/1.json", '{"eye_x": [0], "eye_y": [0, 1], "flag_saccade": [0]}'),
        ("human_eye_data/S1/1.json", '{"eye_x": 0, "eye_y": 0, "flag_saccade": 0}'),
        ("maze_stimuli_full_200trial_2repeat/00001", "[20, 20, [], [[[0, 0], [99, 99]]]]"),
    ],
)
def test_a_damaged_member_is_named(cli, repository, name, content):
    (repository / name).write_text(content)
    cli("data", "add", "li2022", "--from", repository, fails=f"{name} is malformed")


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_with_a_hole_in_it(cli, repository, kind):
    path = archive(repository, kind)
    content = path.read_bytes()
    third = len(content) // 3
    path.write_bytes(content[:third] + bytes(third) + content[2 * third :])
    cli("data", "add", "li2022", "--from", path, fails="repo")  # the archive, or the first member that is spoilt
    assert not li2022.is_added()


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
