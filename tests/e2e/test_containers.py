"""Jobs in containers: a real Apptainer under a real Slurm, and the commands for Pyxis."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from machine import require
from program import BUILD, ROOT, USERS_ENVIRONMENT
from runs import SMALL, checkpoint_steps, steps_logged
from slurm_cluster import running_cluster
from slurm_user import CONFIG, CORPUS, ENDLESS, MockSlurm, User, read_results, write_sweep

HOME = """it's "a b" $HOME `id`"""  # without a comma, which separates mounts


def with_apptainer(*words):
    words = [ROOT / "scripts/with-env", "apptainer", *words]
    return subprocess.run(words, env=USERS_ENVIRONMENT, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site_lines(tmp_path_factory):
    """An image that holds the program alone. Its libraries are mounted from the host."""
    found = with_apptainer("which", "apptainer")
    require(found.returncode == 0, f"Apptainer cannot be installed: {found.stderr}")
    folder = tmp_path_factory.mktemp("image")
    tree, image = folder / "tree", folder / "magnet.sif"
    for name in ("usr", "etc", "tmp", "var/tmp", "proc", "sys", "dev", "opt/magnet/bin"):
        (tree / name).mkdir(parents=True)
    for name in ("bin", "lib", "lib64"):
        (tree / name).symlink_to(f"usr/{name}")
    for name in ("passwd", "group"):
        (tree / "etc" / name).touch()
    for name in ("magnet", "mpiexec.path"):
        shutil.copy(BUILD / name, tree / "opt/magnet/bin")
    shutil.copytree(BUILD / "with-torch", tree / "opt/magnet/bin/with-torch")
    built = with_apptainer("apptainer", "build", image, tree)
    assert built.returncode == 0, built.stderr

    # A user namespace is how users without root get a container.
    probe = with_apptainer("apptainer", "exec", "--userns", "--bind", "/usr", image, "true")
    require(probe.returncode == 0, f"Apptainer cannot run here: {probe.stderr}")
    libraries = Path((BUILD / "mpiexec.path").read_text().strip()).parents[1]
    return (
        f"PATH={Path(found.stdout.strip()).parent}:{libraries}/bin:$PATH",
        f"container_runtime=apptainer container_image={image}",
        f"container_mounts=(/usr {libraries} {ROOT} {tmp_path_factory.getbasetemp()})",
        "container_options=(--userns)",
    )


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@pytest.fixture
def user(cluster, site_lines, tmp_path):
    user = User(cluster, tmp_path / HOME)
    user.variables["MAGNET_BUILD"] = "nowhere"
    user.configure(*site_lines)
    yield user
    cluster.cancel_all()


def test_the_pipeline_runs_in_apptainer(user):
    jobs = user.submit(CORPUS, CONFIG, "w", *SMALL, "--", "--max-pairs=test=100", script="pipeline")
    assert user.outcomes(*jobs) == ["COMPLETED"] * 3, user.log()
    assert "2 rank(s) over mpi" in user.log(jobs[1])
    assert len((user.home / "w/predictions.txt").read_text().splitlines()) == 100


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_ranks_in_apptainer_save_when_warned_and_resume(user, example_data, launcher):
    user.configure(f"launcher={launcher}")
    job = user.start_training(example_data, settings=["checkpoint.every_steps=0"])
    user.warn(job)
    user.await_requeue(job)
    # The ranks die of a bus error if the warning also reaches the process that serves the image.
    assert "the same command resumes" in user.log() and "Bus error" not in user.log(), user.log()
    stopped_at = steps_logged(user.run)
    user.cluster.hasten(job)
    user.await_step(stopped_at + 1)
    assert f"resuming after step {stopped_at}" in user.log()
    assert "2 rank(s) over mpi" in user.log()


def test_a_sweep_runs_in_apptainer(user, example_data):
    user.configure("sweep_at_once=1")
    sweep = write_sweep(user.home, [0.001, 0.002], ranks=2)
    jobs = user.submit("sweep", sweep, f"data={example_data}", "out=sweep", "eval.final_splits=")
    assert user.outcomes(*jobs) == ["COMPLETED"] * 3, user.log()
    trials = read_results(user.home / "sweep")
    assert [trial["status"] for trial in trials] == ["done"] * 2, trials
    assert "2 rank(s) over mpi" in (user.home / "sweep/trials/0000/train.log").read_text()


def test_a_worker_in_apptainer_lets_its_trial_save_when_warned(user, example_data):
    sweep = write_sweep(user.home, [0.001], ranks=2)
    settings = (f"data={example_data}", "out=sweep", ENDLESS, "checkpoint.every_steps=0")
    array, _ = user.submit("sweep", sweep, *settings)
    user.run = user.home / "sweep/trials/0000"
    user.await_step(3)
    user.warn(f"{array}_1")
    user.await_requeue(f"{array}_1")
    assert checkpoint_steps(user.run) == [steps_logged(user.run)]
    assert "Bus error" not in user.log() + (user.run / "train.log").read_text()


@pytest.fixture
def mocked(tmp_path):
    user = User(MockSlurm(tmp_path / "bin"), tmp_path / "home")
    (user.home / "magnet.sqsh").touch()
    shutil.copy(CONFIG, user.home)
    user.configure("container_runtime=pyxis", "container_image=magnet.sqsh")
    return user


@pytest.mark.parametrize(("gpus", "visible"), [("a100:2", "all"), ("", "void")])
def test_pyxis_is_given_the_image_the_mounts_and_the_gpus(mocked, tmp_path, gpus, visible):
    home, scratch = mocked.home, tmp_path / "scratch"
    scratch.mkdir()
    mocked.configure("gpu=a100", f"container_mounts=({scratch})")
    mocked.submit("train", "config.yaml", f"data={scratch}", "out=run")
    mocked.cluster.start(1, home, SLURM_GPUS_PER_NODE=gpus)
    (step,) = mocked.cluster.calls("srun")
    assert step[step.index("--wait=30") + 1 : step.index("train")] == [
        f"--container-image={home}/magnet.sqsh",
        f"--container-mounts={scratch}:{scratch},{home}:{home}",
        f"--container-workdir={home}",
        "/opt/magnet/bin/magnet",
    ]
    assert mocked.cluster.last_environment("srun")["NVIDIA_VISIBLE_DEVICES"] == visible


@pytest.mark.parametrize("gpus", ["2", ""])
def test_apptainer_is_given_the_driver_where_a_job_has_gpus(mocked, gpus):
    mocked.configure("container_runtime=apptainer", "checker=(build/magnet)")
    mocked.submit("doctor")
    mocked.cluster.start(1, mocked.home, SLURM_GPUS_PER_NODE=gpus)
    assert ("--nv" in mocked.cluster.calls("srun")[0]) == bool(gpus)


@pytest.mark.parametrize(
    ("line", "setting", "complaint"),
    [
        ("", "model.dropout=7", "model.dropout"),
        ("", "out=../elsewhere", "the container would not see"),
        ("ln -sfn .. link", "out=link/run", "the container would not see"),
        ("container_image=gone.sqsh", "seed=1", "gone.sqsh, does not exist"),
        ("container_mounts=(gone)", "seed=1", "gone, which does not exist"),
        ("container_mounts=(/a:/b)", "seed=1", "cannot mount /a:/b"),
        ("export MAGNET_BUILD=nowhere", "seed=1", "need a magnet on this node"),
        ("checker=(false)", "seed=1", "ended with status 1 here"),
        (": >../bin/srun.help", "seed=1", "srun has no --container-image"),
    ],
)
def test_a_mistake_about_the_container_submits_nothing(mocked, line, setting, complaint):
    mocked.configure(line)
    words = ("train", "config.yaml", "data=.", "out=run", setting)
    assert complaint in mocked.call("submit", *words, status=2).stderr
    assert not mocked.cluster.calls()


def test_a_trial_in_a_container_must_fit_on_one_node(mocked):
    sweep = write_sweep(mocked.home, [0.1], ranks=4)
    said = mocked.call("submit", "sweep", sweep, "data=.", "out=sweep", status=2).stderr
    assert "must fit on one node" in said and not (mocked.home / "sweep").exists()


def test_the_cuda_image_copies_all_that_is_installed():
    definition = (ROOT / "packaging/apptainer-cuda.def").read_text()
    copied = set(re.findall(r"^ +(\S+) /opt/source/\1$", definition, flags=re.MULTILINE))
    rules = (ROOT / "cmake/Install.cmake").read_text()
    installed = " ".join(re.findall(r"install\((?:DIRECTORY|FILES) ([\w. ]+) DESTINATION", rules))
    assert installed and set(installed.split()) <= copied
    assert all((ROOT / name).exists() for name in copied)
