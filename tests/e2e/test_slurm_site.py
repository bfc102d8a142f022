"""What a site file may say, and the commands that follow from it. Slurm is a mock."""

import re

import pytest
from program import BUILD, ROOT, magnet
from slurm_user import AWKWARD, CONFIG, MockSlurm, User


@pytest.fixture
def user(tmp_path):
    return User(MockSlurm(tmp_path / "bin"), tmp_path / AWKWARD)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("gpus=a100", "site.sh:4: unknown setting 'gpus'; did you mean 'gpu'?"),
        ('GPU="a100"', "did you mean 'gpu'?"),
        ("export gpus=a100", "did you mean 'gpu'?"),
        ("export GPU=a100", "did you mean 'gpu'?"),
        ("gpus=a100 # not $gpus", "did you mean 'gpu'?"),
        ("account=lab; partiton=big", "did you mean 'partition'?"),
        ("if true; then sbatch_option+=(--qos=low); fi", "did you mean 'sbatch_options'?"),
        ("image=magnet.sif", "did you mean 'container_image'?"),
        ("walltime=4:00:00", "unknown setting 'walltime'.\nThe settings are: account"),
        ("gpu = a100", "NAME=VALUE"),
        ("gpu: a100", "NAME=VALUE"),
        ("modules=(cuda", "not valid Bash"),
        ("gpu=a100\r", "Windows line ends"),
        ("\ufeffgpu=a100", "byte-order mark"),
        ("gpu=4", "ranks_per_node gives the number"),
        ("gpu=a100:4", "ranks_per_node gives the number"),
        ("gpu=a10", "no node has the site's gpu, 'a10'"),
        ("gpu=False", "gpu must be"),
        ("gpu=(a100 h100)", "takes one value"),
        ("ranks_per_node=four", "positive number"),
        ("cpus_per_rank=0", "positive number"),
        ("save_seconds=70000", "at most 65535"),
        ("max_requeues=-1", "must be a number"),
        ("partition='a b'", "must be a name"),
        ("launcher=mpiexec", "srun or mpirun"),
        ("mpi=--mpi=pmix", "must be a name"),
        ("mpi=pmix_v9", "srun has no --mpi=pmix_v9"),
        ("sbatch_options='--qos=low --time=5'", "write sbatch_options=(--qos=low --time=5)"),
        ("sbatch_options=(qos=low)", "must start with an option"),
        ("wrapper=(no-such-wrapper)", "needs the command 'no-such-wrapper'"),
        ("log_folder=site.sh/logs", "site.sh is not a writable folder"),
        ("program=/opt/magnet", "export MAGNET_BUILD"),
        ("container_runtime=docker", "apptainer, singularity or pyxis"),
        ("container_runtime=apptainer", "needs a container_image"),
        ("container_image=magnet.sif", "sets no container_runtime"),
        ("container_runtime=pyxis container_image=x launcher=mpirun", "must be srun"),
        ("container_runtime=apptainer container_image=x", "cannot mount"),
    ],
)
def test_a_mistake_in_the_site_file_submits_nothing(user, line, complaint):
    user.configure(line)
    assert complaint in user.call("submit", "doctor", status=2).stderr
    assert not user.cluster.calls()


def test_the_checkouts_own_site_file_is_checked_too(user):
    site = user.home / "checkout/slurm/site.sh"
    site.write_text(site.read_text().replace("\ngpu= ", "\ngpus=a100 "))
    assert "unknown setting 'gpus'" in user.call("submit", "doctor", status=2).stderr


def test_a_site_file_may_have_variables_of_its_own(user):
    user.configure(
        "hours=2 _spare=1 qos=low",
        "export http_proxy= NCCL_DEBUG=WARN",
        "LATER=1; export LATER",
        "PATH=$PATH:/nowhere",
        "# gpus=a100",
        'sbatch_options=(--time=$((hours * 60)) "--qos=${qos}" --comment "name=x")',
        "setup() { local unused=1; }; setup",
        "lab=ours",
        "account=$lab",
    )
    user.submit("doctor")
    assert {"--time=120", "--qos=low", "--account=ours"} <= set(user.cluster.calls()[0])


def test_a_site_file_from_before_the_containers_still_works(user):
    site = user.home / "checkout/slurm/site.sh"
    newer = r"^(mpi|srun_options|wrapper|container_\w+|program|checker)=.*"
    site.write_text(re.sub(newer, "", site.read_text(), flags=re.MULTILINE))
    user.variables["wrapper"] = "from-the-environment"
    user.submit("doctor")
    user.cluster.start(1, user.home)
    (step,) = user.cluster.calls("srun")
    assert (step[0], step[-3:]) == (
        "--mpi=pmix",
        ["--wait=30", f"{user.home}/build/magnet", "doctor"],
    )


def test_the_manual_and_the_site_file_name_the_same_settings():
    settings = re.findall(r"^(\w+)=", (ROOT / "slurm/site.sh").read_text(), flags=re.MULTILINE)
    manual = (ROOT / "docs/clusters.md").read_text()
    assert settings and not [name for name in settings if f"`{name}`" not in manual]


@pytest.mark.parametrize(("mpi", "option"), [("pmix_v4", ["--mpi=pmix_v4"]), ("", [])])
def test_ranks_start_under_the_sites_wrapper_with_its_mpi(user, mpi, option):
    user.configure(f"mpi={mpi}", "srun_options=(--cpu-bind=none)", "wrapper=(env 'A=$b c')")
    user.submit("doctor")
    user.cluster.start(1, user.home)
    (step,) = user.cluster.calls("srun")
    assert [word for word in step if word.startswith("--mpi")] == option
    assert step[-5:] == ["--cpu-bind=none", "env", "A=$b c", f"{user.home}/build/magnet", "doctor"]


def test_a_wrapper_that_holds_the_program_needs_no_build(user):
    user.variables["MAGNET_BUILD"] = "nowhere"
    user.configure(f"wrapper=(env PATH='{BUILD}')", "program=magnet")
    words = ("train", CONFIG, "data=.", "out=run")
    assert "model.dropout" in user.call("submit", *words, "model.dropout=7", status=2).stderr
    user.submit(*words)
    user.cluster.start(1, user.home)
    assert user.cluster.calls("srun")[0][-7:-3] == ["env", f"PATH={BUILD}", "magnet", "train"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("gpu=a100", ["doctor"]),
        ("sbatch_options=(--gres=gpu:4)", ["doctor"]),
        ("", ["--gpus-per-node=4", "doctor"]),
        ("", ["train", CONFIG, "data=.", "out=run", "train.device=cuda"]),
    ],
)
def test_a_program_without_cuda_is_not_sent_to_gpus(user, line, words):
    if "no CUDA" not in magnet("--version").stdout:
        pytest.skip("this build has CUDA")
    user.configure(line)
    assert "built without CUDA" in user.call("submit", *words, status=2).stderr
    assert not user.cluster.calls()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("train", CONFIG, "data=nowhere", "out=run"), "nowhere does not exist"),
        (("train", CONFIG, "data=.", "out=site.sh/run"), "not a writable folder"),
        (("eval", ".", "--data", ".", "--splt", "test"), "--splt"),
        (("eval", ".", "--data", ".", "--threshold", "7"), "from -1 to 1"),
        (("eval", "."), "--data is required"),
        (("eval", "nowhere", "--data", "."), "nowhere does not exist"),
        (("eval", ".", "--data=nowhere"), "nowhere does not exist"),
        (("scan", ".", ".", "--jsno"), "--jsno"),
        (("scan", ".", "nowhere"), "nowhere does not exist"),
        (("doctor", "train.devce=cpu"), "train.devce"),
    ],
)
def test_a_mistake_in_a_jobs_arguments_submits_nothing(user, words, complaint):
    said = user.call("submit", *words, status=2).stderr
    assert complaint in said and "stop-after" not in said
    assert not user.cluster.calls()


@pytest.mark.parametrize("option", ["--dependency=afterok:7", "--no-checks"])
def test_inputs_that_are_yet_to_come_can_be_allowed(user, option):
    assert user.submit(option, "eval", "run", "--data", "data") == ["1"]
