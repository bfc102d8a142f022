"""launch/local.sh: its options, and what signals to it do to the ranks."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from machine import processes_of, wait_until
from program import BUILD, ROOT
from runs import steps_logged, train, train_arguments

LOCAL = ROOT / "launch/local.sh"
ENDLESS = "train.max_steps=1000000"


def launch(*words, build=BUILD, status=0):
    result = subprocess.run(
        [LOCAL, *map(str, words)],
        env={**os.environ, "MAGNET_BUILD": str(build)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == status, result.stderr
    return result


@contextmanager
def started(*words, build=BUILD):
    """The launcher in a process group of its own, as a shell would start it."""
    words = [LOCAL, *map(str, words)]
    environment = {**os.environ, "MAGNET_BUILD": str(build)}
    # A signal that pytest inherited as ignored could not be trapped by the script.
    with subprocess.Popen(
        ["env", "--default-signal", *words], env=environment, process_group=0
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def training(data, run):
    with started(2, *train_arguments(data, run, ENDLESS, "checkpoint.every_steps=0")) as process:
        wait_until(lambda: steps_logged(run) > 0 or process.poll() is not None)
        yield process


def stand_in(folder, script):
    """A build with the real mpirun, whose `magnet` is a shell script."""
    build = folder / "a build's $name, 100%"
    build.mkdir()
    (build / "mpiexec.path").write_text((BUILD / "mpiexec.path").read_text())
    (build / "magnet").write_text(f"#!/usr/bin/env bash\n{script}\n")
    (build / "magnet").chmod(0o755)
    return build


def test_arguments_reach_the_ranks_as_they_were_given(tmp_path):
    words = ["a b", "", "it's", '"$HOME"', "x,y", "--threads", "*"]
    build = stand_in(tmp_path, r"""printf '%s\n' "$@" """)
    assert launch(1, *words, build=build).stdout.splitlines() == words


@pytest.mark.parametrize(
    ("options", "seen"), [(["--gpus", "2,0"], "2,0"), (["--gpus=none"], "-1")], ids=["some", "none"]
)
def test_every_rank_sees_the_chosen_gpus(tmp_path, options, seen):
    build = stand_in(tmp_path, 'echo "$CUDA_VISIBLE_DEVICES"')
    assert launch(*options, 2, "train", build=build).stdout.split() == [seen, seen]


def test_a_rank_takes_the_threads_that_it_is_given(example_data, tmp_path):
    arguments = train_arguments(example_data, tmp_path, "train.threads=0", "train.max_steps=1")
    assert "1 thread(s) each" in launch("--threads", 1, 1, *arguments).stderr


def test_a_host_file_limits_the_ranks_and_allows_the_network(tmp_path):
    hosts = tmp_path / "my hosts, all"
    hosts.write_text("localhost slots=2\n")
    build = stand_in(tmp_path, 'echo "${OMPI_MCA_btl:-any}"')
    assert launch("--hostfile", hosts, 2, "train", build=build).stdout.split() == ["any", "any"]
    assert "slots" in launch("--hostfile", hosts, 3, "train", build=build, status=1).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ((0, "train"), "usage"),
        (("--gpu", 0, 1, "train"), "unknown option --gpu"),
        (("--gpus",), "needs a value"),
        (("--gpus", "0;1", 1, "train"), "such as 0,2"),
        (("--threads", "many", 1, "train"), "positive number"),
        (("--hostfile", "nowhere", 1, "train"), "no host file"),
    ],
)
def test_bad_usage_is_explained(words, complaint):
    assert complaint in launch(*words, status=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_the_ranks_save_when_the_launcher_is_stopped(example_data, tmp_path, stop):
    with training(example_data, tmp_path) as launcher:
        os.killpg(launcher.pid, stop)  # as a terminal sends Ctrl-C
        assert launcher.wait(300) == 75
    assert not processes_of(tmp_path)
    step = steps_logged(tmp_path)
    resumed = train(example_data, tmp_path, f"train.max_steps={step + 1}")
    assert f"resuming after step {step}" in resumed.stderr


def test_a_slow_save_is_given_its_time(tmp_path):
    script = """trap 'trap "" USR2; sleep 2; touch "$1/saved"; exit 75' USR2
        touch "$1/ready"; while :; do sleep 0.1; done"""
    with started(1, tmp_path, build=stand_in(tmp_path, script)) as launcher:
        wait_until((tmp_path / "ready").exists)
        launcher.terminate()
        assert launcher.wait(300) == 75
    assert (tmp_path / "saved").exists()


def test_a_command_with_nothing_to_save_also_stops_with_75(tmp_path):
    script = 'touch "$1/ready"; exec sleep 600'
    with started(1, tmp_path, build=stand_in(tmp_path, script)) as launcher:
        wait_until((tmp_path / "ready").exists)
        launcher.terminate()
        assert launcher.wait(300) == 75


def test_a_stop_is_not_lost_on_ranks_that_miss_it(tmp_path):
    script = """trap 'trap "exit 75" USR2' USR2; touch "$1/ready"; while :; do sleep 0.1; done"""
    with started(1, tmp_path, build=stand_in(tmp_path, script)) as launcher:
        wait_until((tmp_path / "ready").exists)
        launcher.terminate()
        assert launcher.wait(300) == 75


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGQUIT], ids=lambda end: end.name)
def test_a_killed_launcher_leaves_no_ranks(example_data, tmp_path, end):
    with training(example_data, tmp_path) as launcher:
        assert len(processes_of(tmp_path)) == 4  # the script, mpirun and two ranks
        launcher.send_signal(end)
        wait_until(lambda: not processes_of(tmp_path), seconds=60)


def test_the_ranks_pause_with_the_launcher(example_data, tmp_path):
    def paused():
        states = [
            Path(f"/proc/{pid}/stat").read_text().split()[2] for pid in processes_of(tmp_path)
        ]
        return states.count("T")

    with training(example_data, tmp_path) as launcher:
        launcher.send_signal(signal.SIGTSTP)
        wait_until(lambda: paused() == 3, seconds=60)  # all but mpirun
        step = steps_logged(tmp_path)
        launcher.send_signal(signal.SIGCONT)
        wait_until(lambda: steps_logged(tmp_path) > step + 1, seconds=60)
