"""Kills, full disks, failing steps and rival runs lose nothing."""

import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from studies import LEAST, WHOLE, assert_tables_match, call, command, digests, write_study

JOB = """
import sys, types
from pamacro.pipeline import job
sys.modules["pamacro.pipeline.steps.made_up"] = step = types.ModuleType("made_up")
exec(sys.argv[1], vars(step))
params = type("Params", (dict,), {"step": "made_up.run@0"})(getattr(step, "PARAMS", {}))
job.run(types.SimpleNamespace(
    rule="made_up", log=["job.log"], output={"table": "table.tsv", "folder": "folder"},
    input=getattr(step, "INPUT", {}), wildcards={}, params=params, threads=2,
))
"""
WRITES = "def run(table, folder):\n table.write_text('half')\n folder.mkdir()\n"


@contextmanager
def running(words, **options):
    """The process and all its children get SIGKILL on exit."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(words, start_new_session=True, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def read_until(process, words):
    assert any(words in line for line in process.stdout), f"it ended without saying {words!r}"


def visible(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def test_a_failed_step_leaves_no_output_and_its_traceback_only_in_the_log(tmp_path):
    said = call([sys.executable, "-c", JOB, WRITES + " 1 / 0"], succeeds=False, cwd=tmp_path)
    assert "made_up: ZeroDivisionError: division by zero" in said and "Traceback" not in said
    assert "Traceback" in (tmp_path / "job.log").read_text()
    assert visible(tmp_path) == ["job.log"] and not list(tmp_path.glob(".draft*"))


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        ("PARAMS = INPUT = {'seed': 'a'}\ndef run(table, folder, seed): pass", "offers twice: seed"),
        ("PARAMS = {'table': 1}\n" + WRITES, "offers twice: table"),
        ("PARAMS = {'seed': 1}\ndef run(table, folder, sede=None): pass", "does not offer: sede"),
        ("PARAMS = {'sede': 1, 'watched_stamp': 2}\n" + WRITES, "does not take: sede"),
        ("def run(folder): return {'tabel': 'text'}", "do not share: tabel, table"),
    ],
)
def test_a_name_that_is_offered_twice_or_misspelt_is_refused(tmp_path, step, fault):
    assert f"{fault}\n" in call([sys.executable, "-c", JOB, step], succeeds=False, cwd=tmp_path)
    assert visible(tmp_path) == ["job.log"]


def test_a_killed_step_leaves_no_output_and_does_not_hinder_the_next(tmp_path):
    with running([sys.executable, "-uc", JOB, WRITES + " print('written'); input()"], cwd=tmp_path) as job:
        read_until(job, "written")
    assert visible(tmp_path) == ["job.log"]
    call([sys.executable, "-c", JOB, WRITES], cwd=tmp_path)
    assert visible(tmp_path) == ["folder", "job.log", "table.tsv"]


def test_a_run_waits_for_a_job_that_outlived_the_last_one(tmp_path):
    claim = (
        "from pamacro.pipeline import folder; import os; folder.claim(); print(os.path.exists('table.tsv'))"
    )
    with running([sys.executable, "-uc", JOB, WRITES + " print('written'); input()"], cwd=tmp_path) as job:
        read_until(job, "written")
        with running([sys.executable, "-uc", claim], cwd=tmp_path) as run:
            read_until(run, "Waiting for the jobs")
            job.communicate("\n")
            assert run.stdout.read() == "True\n"


def test_blas_has_one_thread_in_a_job(tmp_path):
    """Through Snakemake, whose own script preamble must not load NumPy first."""
    (tmp_path / "Snakefile").write_text(
        "rule:\n    output: 'threads'\n    threads: 2\n    script: 'probe.py'\n"
    )
    (tmp_path / "probe.py").write_text(
        "from pamacro.pipeline import job; job._load('fit.scan')\n"
        "import scipy.linalg, threadpoolctl\n"
        "open('threads', 'w').write(str({pool['num_threads'] for pool in threadpoolctl.threadpool_info()}))"
    )
    call([sys.executable, "-m", "snakemake", "--cores", "2"], cwd=tmp_path)
    assert (tmp_path / "threads").read_text() == "{1}"


def test_of_jobs_that_start_on_a_cold_cache_one_compiles(tmp_path):
    (tmp_path / "kernel.py").write_text(
        "from numba import njit\n"
        "from pamacro.pipeline.compiling import compile_in_turn\n"
        "@njit(cache=True)\n"
        "def double(x): return 2 * x\n"
        "compile_in_turn(); print('ready', flush=True); input()\n"
        "print(double(2), len(double.stats.cache_misses))"
    )
    words = [sys.executable, tmp_path / "kernel.py"]
    with running(words) as first, running(words) as second, running(words) as third:
        for job in (jobs := (first, second, third)):
            read_until(job, "ready")
        for job in jobs:
            print(file=job.stdin, flush=True)
        assert sorted(job.stdout.read() for job in jobs) == ["4 0\n", "4 0\n", "4 1\n"]
    other_processor = os.environ | {"NUMBA_CPU_NAME": "generic"}
    assert call(words, input="\n", env=other_processor).endswith("4 1\n")
    assert call(words, input="\n").endswith("4 0\n")


def test_a_failed_job_names_its_cause_and_its_log(tmp_path):
    said = call(command(write_study(tmp_path, LEAST | {"scores": ["ADAS13"]})), succeeds=False)
    log = tmp_path / "logs" / "vbm" / "prepare.log"
    assert "ADAS13" in said and str(log) in said and "ADAS13" in log.read_text()
    assert "Traceback" not in said and len(said.splitlines()) < 12


def test_bad_yaml_is_reported_with_its_line(tmp_path):
    (tmp_path / "study.yaml").write_text("seed: 1\ncv: {outer: 2]\n")
    assert "line 2" in call(command(tmp_path), succeeds=False)


def test_a_study_that_cannot_fit_is_refused_before_any_job(tmp_path, run_workflow):
    huge = {"simulation": {"subjects": 10**7, "snps": 10**7, "imaging": ["vbm"]}, "methods": ["pamacro"]}
    done = run_workflow(tmp_path, huge, "work/vbm/study", succeeds=False)
    assert "GB in one job, but the limit is" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "logs").exists()


def test_a_live_run_is_not_shared_and_a_killed_one_resumes_to_the_same_tables(tmp_path):
    """The undisturbed run has memory for one job at a time, and so must run them in turn."""
    config = LEAST | {"jobs": LEAST["jobs"] | {"partitions": 2}}
    calm = write_study(tmp_path / "calm", config | {"jobs": config["jobs"] | {"max_memory_gb": 1}})
    call(command(calm, "evaluate", "--cores", "2"))
    log = next(calm.glob(".snakemake/log/*")).read_text()
    assert "Execute 1 jobs" in log and "Execute 2 jobs" not in log

    killed = write_study(tmp_path / "a name with spaces", config)
    with running(command(killed, "evaluate")) as run:
        read_until(run, "] solve")
        os.killpg(run.pid, signal.SIGSTOP)
        assert "another run is using" in call(command(killed, "evaluate"), succeeds=False)
        assert "results/vbm/cohort.tsv" in call(command(killed, "evaluate", "--summary"))
    assert "] prepare" not in call(command(killed, "evaluate"))
    assert digests(killed) == digests(calm)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """It compiles every kernel, since a fresh one must compute the same bits as a cached one."""
    folder = write_study(tmp_path_factory.mktemp("undisturbed"), WHOLE)
    call(command(folder, "--cores", "2"), env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")})
    return folder


def assert_finished_like(folder, undisturbed):
    assert digests(folder) == digests(undisturbed)
    assert digests(folder, "data/*") == digests(undisturbed, "data/*")
    assert not list(folder.rglob(".draft.*"))
    records = list((folder / ".snakemake" / "metadata").iterdir())  # without them, changes rerun nothing
    assert len(records) == len(list((undisturbed / ".snakemake" / "metadata").iterdir()))
    assert all(record.read_text().endswith("}") for record in records)


@pytest.mark.slow
def test_one_core_gives_the_tables_of_two(tmp_path, undisturbed):
    call(command(write_study(tmp_path, WHOLE), "--cores", "1"))
    assert_tables_match(tmp_path, undisturbed)


@pytest.mark.slow
def test_ten_kills(tmp_path, undisturbed):
    """Each comes some time after a line of progress. Every other one spares the jobs, as an OOM kill does."""
    write_study(tmp_path, WHOLE)
    moments = [
        ("Using workflow", 1.5), ("] prepare", 0), ("] fit_", 0.5), ("] scan_pairs", 0.1), ("] solve", 0.8),
        ("] refit", 0), ("] resample", 0.3), ("] associations", 0.2), ("] lookups", 3), ("] draw_", 0.4),
    ]  # fmt: skip
    for number, (words, seconds) in enumerate(moments):
        with running(command(tmp_path, "--cores", "2")) as run:
            read_until(run, words)
            time.sleep(seconds)
            assert run.poll() is None
            if number % 2:
                run.kill()
                run.wait()
                run.stdout.read()  # until its jobs have ended by themselves
    call(command(tmp_path, "--cores", "2"))
    assert_finished_like(tmp_path, undisturbed)


@pytest.mark.slow
def test_a_full_disk(tmp_path, undisturbed):
    """The study lies on a private file system, which is enlarged after each failure."""
    study, disk = write_study(tmp_path / "study", WHOLE), tmp_path / "disk"
    disk.mkdir()
    script = f"""
        mount -t tmpfs -o size=200k tmpfs disk && cp -r study/* disk || exit
        for size in 260k 400k 700k 1200k 1800k 3000k 100m; do
            mount -o remount,size=$size disk
            {shlex.join(map(str, command(disk, "--cores", "2")))} && cp -a disk/. study && exit
            echo "full at $size"
        done
        false
    """
    said = call(["unshare", "--map-root-user", "--mount", "sh", "-c", script], cwd=tmp_path)
    print(said)
    assert said.count("full at") >= 4 and "No space left on device" in said
    assert_finished_like(study, undisturbed)
