"""Work that is shared among cores gives the same results, keeps to its limits, and survives a fork."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

from maze_gaze_agents import load_agent
from maze_gaze_env import generate_mazes
from maze_gaze_env.support import threads
from maze_gaze_train.rollout import rollout

STEP_A_BATCH = """
import multiprocessing, os, threading
import gymnasium as gym
from maze_gaze_env.support import threads

threads.usable_cores = lambda: 3

def helpers_after_stepping():
    envs = gym.make_vec("maze_gaze_env:MazeGaze-v0", 512)
    envs.reset(seed=0)
    for _ in range(13):
        envs.step(envs.action_space.sample())
    return sum(thread.name.startswith("maze-gaze") for thread in threading.enumerate())
"""


def printed_by(code, **variables):
    Path("script.py").write_text(STEP_A_BATCH + code)
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    done = subprocess.run([sys.executable, "script.py"], env=inherited | variables, capture_output=True, timeout=120)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return [int(word) for word in done.stdout.split()]


@pytest.fixture
def use_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "_limit", None)
    before = torch.get_num_threads()

    def use(count):
        monkeypatch.setattr(threads, "usable_cores", lambda: count)
        torch.set_num_threads(count)
        assert threads.usable_threads() == count

    yield use
    torch.set_num_threads(before)


def test_a_batch_is_the_same_on_any_number_of_threads(use_threads):
    images = []
    for count in (1, 3):
        use_threads(count)
        envs = gym.make_vec("MazeGaze-v0", 301)
        envs.reset(seed=0)
        images.append([envs.step(np.full((301, 2), step / 20))[0]["image"] for step in range(13)])
    assert np.array_equal(*images)


@pytest.mark.parametrize("name", ["sim", "tracer", "ideal-observer", "scenewalk", "humanlike"])
def test_an_agent_looks_alike_on_any_number_of_threads(name, use_threads):
    agent, mazes, gazes = load_agent(name), generate_mazes(70, seed=0), []
    for count in (1, 3):
        use_threads(count)
        gazes.append(rollout(agent, mazes, agent.fovea, saccades=3).gaze)
        assert torch.get_num_threads() == count and torch.is_grad_enabled()
    assert np.array_equal(*gazes)


def test_results_keep_their_order_and_helpers_take_part():
    def work(job):
        time.sleep(0.01)
        return job, threading.get_ident()

    jobs, workers = zip(*threads.in_threads(work, range(12), threads=3), strict=True)
    assert jobs == tuple(range(12)) and len(set(workers)) > 1


@pytest.mark.parametrize("bad", [0, 5])
def test_an_error_in_any_job_reaches_the_caller(bad):
    with pytest.raises(ZeroDivisionError):
        threads.in_threads(lambda job: 1 / (job - bad), range(6), threads=2)


def test_no_job_goes_on_after_an_error():
    begun, ended = [], []

    def work(job):
        time.sleep(0.02)
        if job == 0:
            raise KeyboardInterrupt
        begun.append(job)
        time.sleep(0.05)
        ended.append(job)

    with pytest.raises(KeyboardInterrupt):
        threads.in_threads(work, range(50), threads=2)
    assert begun == ended and len(ended) < 49


def test_work_within_work_does_not_deadlock():
    sums = threads.in_threads(lambda job: sum(threads.in_threads(abs, range(job + 1), 2)), range(5), threads=2)
    assert sums == [0, 1, 3, 6, 10]


def test_omp_num_threads_is_a_limit():
    assert printed_by("print(helpers_after_stepping())", OMP_NUM_THREADS="1") == [0]
    assert printed_by("print(helpers_after_stepping())", OMP_NUM_THREADS="2") == [1]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_process_starts_no_helper_and_does_not_hang(method):
    in_parent, in_worker = printed_by(
        f"""
if __name__ == "__main__":
    print(helpers_after_stepping(), flush=True)
    with multiprocessing.get_context("{method}").Pool(1) as pool:
        print(pool.apply(helpers_after_stepping))
""",
        PYTHONWARNINGS="ignore::DeprecationWarning",
    )
    assert in_parent > 0 == in_worker


def test_a_thread_can_go_on_stepping_after_the_main_one_has_ended():
    assert printed_by("""
def later():
    threading.main_thread().join()
    print(helpers_after_stepping())

threading.Thread(target=later).start()
""") == [0]


def test_agents_on_two_of_the_users_threads_leave_torchs_threads_as_they_were(use_threads):
    use_threads(2)
    afterwards = []

    def look():
        agent = load_agent("tracer")
        rollout(agent, generate_mazes(24, seed=0), agent.fovea)
        afterwards.append(torch.get_num_threads())

    users = [threading.Thread(target=look) for _ in range(2)]
    for user in users:
        user.start()
    for user in users:
        user.join()
    assert afterwards == [2, 2]
