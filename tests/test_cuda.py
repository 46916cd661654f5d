"""The differentiable environment and the trainer on a GPU. Without one these skip."""

import pytest
import torch

from maze_gaze_agents import TorchEnv, load_agent
from maze_gaze_env import generate_mazes
from maze_gaze_train import recipe_for, train
from maze_gaze_train.rollout import rollout
from maze_gaze_train.training.backprop.trainer import BackpropTrainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

MAZES = generate_mazes(8, seed=0)


@pytest.mark.parametrize("reward", ["delayed", "dense", "sparse", "progress"])
def test_an_episode_and_its_gradient_are_the_processors(reward):
    def episode(device):
        envs, rng = TorchEnv(8, device, reward=reward, turn_cost=1), torch.Generator().manual_seed(0)
        noise = torch.randn(envs.noise_shape, generator=rng).to(device)
        actions = (torch.rand(11, 8, 2, generator=rng) - 0.5).to(device).requires_grad_()
        envs.reset(seed=0, options={"maze": MAZES, "noise": noise})
        steps = [envs.step(action) for action in actions]
        images = torch.stack([obs["image"] for obs, *_ in steps])
        rewards = torch.stack([paid for _, paid, *_ in steps])
        (images.square().mean() + rewards.sum()).backward()
        return [part.detach().cpu() for part in (images, rewards, actions.grad)]

    torch.testing.assert_close(episode("cuda"), episode("cpu"), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_seeded_episodes_repeat_across_an_autoreset(mode):
    def images():
        envs = TorchEnv(4, "cuda", autoreset_mode=mode, motor_noise=0.1)
        envs.reset(seed=3)
        return torch.stack([envs.step(torch.zeros(4, 2, device="cuda"))[0]["image"] for _ in range(25)])

    assert torch.equal(images(), images())


@pytest.mark.parametrize(("name", "compile"), [("sim", True), ("exit", False), ("hybrid", False), ("tracer", False)])
def test_a_run_begins_on_the_gpu_and_ends_on_the_processor(name, compile, monkeypatch, capsys):
    def recipe(device, compile):
        return recipe_for(name, device=device, compile=compile, iterations=40, probe=4, checkpoint_seconds=0)

    def until_interrupted(self, iteration, progress):
        if iteration == 38:
            raise KeyboardInterrupt
        step(self, iteration, progress)

    step = BackpropTrainer.step
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BackpropTrainer, "step", until_interrupted)
        train(recipe("cuda", compile), "run", quiet=True)
    agent = load_agent(train(recipe("cpu", False), "run", quiet=True))
    assert "resuming from iteration 38" in capsys.readouterr().out
    assert rollout(agent, MAZES, agent.fovea).gaze.shape == (8, 12, 2)


def test_it_learns():
    errors = []
    for iterations in (1, 400):
        recipe = recipe_for("tracer", fovea="released", device="cuda", iterations=iterations, probe=0)
        agent = load_agent(train(recipe, f"run{iterations}", quiet=True))
        errors.append(rollout(agent, MAZES, agent.fovea).ball_errors[:, :3].mean())
    assert errors[1] < 2 < errors[0]
