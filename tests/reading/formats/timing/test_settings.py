"""What changes a score's meaning is a setting, and what changes between honest runs is not."""

import pytest

import benchpost as bp
from benchpost.reading.formats.registry import read_file
from benchpost.reading.formats.table import Request
from tests.reading.formats.timing.support import FILES, load
from tests.support import analytic, caveat, codes

ROLES = {"workload", "hardware", "process", "replicate", "metric", "unit", "se", "score"}
JMH = {
    "jvmArgs": ["-Xmx2g", "-XX:+UseG1GC"],
    "vmName": "OpenJDK 64-Bit Server VM",
    "warmupIterations": 5,
    "warmupTime": "10 s",
    "measurementTime": "10 s",
    "measurementBatchSize": 1,
}


def jmh(**change):
    return [entry | JMH | change for entry in load("jmh_forks.json")]


def jvm(*arguments):
    return jmh(jvmArgs=[*JMH["jvmArgs"], *arguments])


def pyperf(**change):
    suite = load("pyperf_suite.json")
    return suite | {"metadata": suite["metadata"] | change}


def session(info=(), options=(), **change):
    report = load("pytest_summary.json")
    report["machine_info"].update(info)
    for entry in report["benchmarks"]:
        entry["options"].update(options)
        entry.update(change)
    return report


def google(**change):
    report = load("google_aggregates.json")
    return report | {"context": report["context"] | change}


def hyperfine(name="sort", **values):
    result = {"command": name, "mean": 1, "times": [1, 1.1, 0.9], "parameters": values}
    return {"results": [result]}


def go(header):
    return f"{header}\nBenchmarkA-8 1 8 ns/op\nBenchmarkA-8 1 9 ns/op\n"


@pytest.fixture
def files(write, dump):
    def both(old, new):
        save = write if isinstance(old, str) else dump
        return [save(old, "old.txt"), save(new, "new.txt")]

    return both


def differences(paths, metric=None):
    """Return both files' values of each setting that they record, and that is not the same."""
    sides = []
    for path in paths:
        table = read_file(path, Request({}, lambda name: False))
        frame = table.frame[table.frame["metric"] == (metric or table.metric or "time")]
        sides.append(frame.drop(columns=ROLES, errors="ignore").iloc[0].dropna())
    old, new = sides
    return {
        name: (old[name], new[name]) for name in old.index if new.get(name, old[name]) != old[name]
    }


CHANGES = [
    (jmh(jvmArgs=[]), jmh(jvmArgs=["-Xint"]), "jvm_args", "none", "-Xint"),
    (
        jmh(jvmArgs=["-Xmx1g", "-Xmx8g"]),
        jmh(jvmArgs=["-Xmx8g", "-Xmx1g"]),
        "jvm_args",
        "-Xmx8g",
        "-Xmx1g",
    ),
    (jmh(jvmArgs=["-Dpool=2"]), jmh(jvmArgs=["-Dpool=8"]), "jvm_args", "-Dpool=2", "-Dpool=8"),
    (
        jmh(jvmArgs=[]),
        jmh(jvmArgs=["-javaagent:/a/cover.jar=x"]),
        "jvm_args",
        "none",
        "-javaagent:cover.jar",
    ),
    (jmh(), jmh(vmName="OpenJ9"), "vm", JMH["vmName"], "OpenJ9"),
    (jmh(), jmh(warmupIterations=0), "warmup", "5 x 10 s", "none"),
    (jmh(), jmh(forks=0), "forked", "yes", "no"),
    (jmh(), jmh(measurementBatchSize=10), "batch_size", "1", "10"),
    (jmh(), jmh(jmhVersion="1.21"), "jmh_version", "1.36", "1.21"),
    (
        pyperf(),
        pyperf(python_version="3.13.1"),
        "python",
        "cpython 3.11.7 (64-bit)",
        "cpython 3.13.1",
    ),
    (pyperf(), pyperf(inner_loops=10), "inner_loops", "1", "10"),
    (pyperf(), pyperf(python_gc="disabled"), "disable_gc", "no", "yes"),
    (pyperf(), pyperf(hooks="pystats"), "hooks", "none", "pystats"),
    (pyperf(), pyperf(cpu_affinity="0-1,11"), "pinned_cpus", "none", "3"),
    (
        pyperf(),
        pyperf(timer="time.time()"),
        "timer",
        "clock_gettime(CLOCK_MONOTONIC)",
        "time.time()",
    ),
    (
        pyperf(python_config_args="'--prefix=/a'"),
        pyperf(python_config_args="'--with-pydebug'"),
        "python_build",
        "default",
        "--with-pydebug",
    ),
    (
        pyperf(cpu_config="0-1=governor:powersave"),
        pyperf(cpu_config="0-1=intel_pstate:no turbo, governor:performance; idle:x"),
        "cpu_policy",
        "powersave",
        "no turbo performance",
    ),
    (session(), session(options={"disable_gc": True}), "disable_gc", "no", "yes"),
    (session(), session(options={"warmup": 100000}), "warmup", "no", "100000"),
    (
        session(),
        session(options={"timer": "process_time"}),
        "timer",
        "perf_counter",
        "process_time",
    ),
    (session(params={"n": 10}), session(params={"n": 99}), "parameters", "n=10", "n=99"),
    (
        google(library_build_type="release"),
        google(library_build_type="debug"),
        "library_build",
        "release",
        "debug",
    ),
    (
        google(cpu_scaling_enabled=False),
        google(cpu_scaling_enabled=True),
        "cpu_scaling",
        "no",
        "yes",
    ),
    (google(aslr_enabled=False), google(aslr_enabled=True), "aslr", "no", "yes"),
    (hyperfine(rows="10"), hyperfine(rows="99"), "parameters", "rows=10", "rows=99"),
    (go("goamd64: v1"), go("goamd64: v3"), "goamd64", "v1", "v3"),
    (go("gogc: 100"), go("gogc: off"), "gogc", "100", "off"),
]


@pytest.mark.parametrize(("old", "new", "name", "was", "now"), CHANGES, ids=[c[2] for c in CHANGES])
def test_a_changed_setting_has_a_column_with_both_values(files, old, new, name, was, now):
    assert differences(files(old, new)) == {name: (was, now)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (jmh(), jmh(forks=9, measurementIterations=20, measurementTime="1 s", jvm="/b/java")),
        (jmh(), jmh(jvmArgs=JMH["jvmArgs"][::-1])),
        (jvm("-Djava.io.tmpdir=/tmp/a1"), jvm("-Djava.io.tmpdir=C:\\Temp\\b2")),
        (jvm("-javaagent:/a/idea_rt.jar=5011:/a"), jvm("-javaagent:/b/idea_rt.jar=6022:/b")),
        (jvm("-agentlib:jdwp=address=5011"), jvm("-agentlib:jdwp=address=6022")),
        (
            jvm("-Dserver.port=5011", "-DbuildNumber=7"),
            jvm("-Dserver.port=6022", "-DbuildNumber=8"),
        ),
        (jvm("-Dat=2024-01-02", "-Dgit=9d38120e"), jvm("-Dat=2024-01-03", "-Dgit=eb0004c2")),
        (jvm("-Xlog:gc:gc-1.log", "-XX:ErrorFile=1.log"), jvm("-XX:CompileCommandFile=/tmp/jmh2")),
        (
            pyperf(python_version="3.14 revision ae745"),
            pyperf(python_version="3.14 revision 70dfc"),
        ),
        (pyperf(cpu_affinity="0-1"), pyperf(cpu_affinity="4,6", loops=2, python_hash_seed=7)),
        (pyperf(python_config_args="'--prefix=/a'"), pyperf(python_config_args="'--prefix=/b'")),
        (session(), session(options={"min_rounds": 50, "max_time": 9}, cprofile=[])),
        (
            session(params={"f": "<f at 0x1>", "seed": 1}),
            session(params={"f": "<f at 0x2>", "seed": 2}),
        ),
        (google(commit="9d38120"), google(commit="eb0004c", executable="./new", mhz_per_cpu=9)),
        (hyperfine(commit="main", input="/tmp/a"), hyperfine(commit="pr", input="/tmp/b")),
        (hyperfine("sleep 0.1", t="0.1"), hyperfine("sleep 0.2", t="0.2")),
        (go("commit: 9d38120\nnote: old\ntook: 3s"), go("commit: eb0004c\nnote: new\ntook: 4s")),
    ],
    ids=lambda value: "",
)
def test_records_of_a_run_and_its_length_are_no_settings(files, old, new):
    assert differences(files(old, new)) == {}


def test_an_option_that_adds_up_is_kept_each_time_and_a_password_never(files):
    arguments = ["-XX:CompileCommand=exclude,A::f", "-XX:CompileCommand=quiet"]
    paths = files(jmh(jvmArgs=["-Ddb.password=x"]), jmh(jvmArgs=arguments))
    assert differences(paths) == {"jvm_args": ("none", " ".join(arguments))}


def test_a_pyperf_file_without_metadata_claims_no_defaults(files):
    bare = pyperf() | {"metadata": {}}
    assert differences(files(pyperf(inner_loops=10), bare)) == {}


def test_the_length_of_an_iteration_matters_only_to_totals(files):
    paths = files(jmh(), jmh(measurementTime="1 s"))
    assert differences(paths, "gc.count") == {"iteration_time": ("10 s", "1 s")}
    assert differences(paths, "gc.alloc.rate.norm") == {}


def test_the_caveat_names_both_values(files):
    message = caveat(analytic(files(jmh(), jvm("-Xint"))), "setting-differs")
    assert all(part in message for part in ("jvm_args", "-Xmx2g", "-Xint"))


def test_what_one_file_varies_on_purpose_is_its_methods_and_no_setting(write):
    path = write(go("goamd64: v1") + go("goamd64: v3"))
    assert bp.read(path).methods == ("v1", "v3")
    assert "setting-differs" not in codes(analytic(path))
    scan = {"baseline": "sleep 0.01", "candidate": "sleep 0.02"}
    assert "setting-differs" not in codes(analytic(FILES / "hyperfine_scan.json", **scan))


@pytest.mark.parametrize(
    "names",
    [
        ("go-bench/crc-old.txt", "go-bench/crc-new.txt"),
        ("google-benchmark/linux-amd-r5/entt.json", "google-benchmark/linux-amd-r5/flecs.json"),
        ("jmh/blake3-2022-05-17/jmh-result.m1.json", "jmh/blake3-2022-05-19/jmh-result.m1.json"),
    ],
)
def test_real_runs_of_one_experiment_have_the_same_settings(shared, names):
    assert differences([shared(f"native/{name}") for name in names]) == {}
