"""The reports are constructed, with invented numbers, after the source of the tool's exporters."""

import math

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import levels, machine, values
from tests.support import run

MARKDOWN = """```

BenchmarkDotNet v0.14.0, Ubuntu 24.04 LTS
AMD EPYC 7763 2.45GHz, 1 CPU, 4 logical and 2 physical cores
.NET SDK 8.0.100
  [Host]     : .NET 8.0.0 (8.0.23.1), X64 RyuJIT AVX2
  Job-QWERTY : .NET 8.0.0 (8.0.23.1), X64 RyuJIT AVX2

Job=Job-QWERTY  IterationCount=15

```
| Method | N | Mean | Error | StdDev | Ratio | Gen0 | Allocated | Alloc Ratio |
|------- |-- |-----:|------:|-------:|------:|-----:|----------:|------------:|
| **Parse** | **10** | **1,234.5 ns** | **10.69 ns** | **10.00 ns** | 1.00 | 0.01 | 2 KB | 1.00 |
| &#39;Read all&#39; | 10 | 1.2 μs | 0.01 μs | 0.01 μs | 0.97 | - | - | 0.00 |
|  |  |  |  |  |  |  |  |  |
| **Parse** | **99** | **NA** | **NA** | **NA** | **?** | **NA** | **NA** | **?** |

Benchmarks with issues:
  Texts.Parse: Job-QWERTY(IterationCount=15) [N=99]
"""
CSV = """Method,Job,AnalyzeLaunchVariance,Runtime,WarmupCount,N,Mean,Error,StdDev,Gen0,Allocated
Parse,Job-ASDFGH,False,.NET 8.0,Default,10,"1,234.5 ns",10.69 ns,10.00 ns,0.0100,2 KB
'Read all',Job-ASDFGH,False,.NET 8.0,Default,10,1.2 μs,0.01 μs,0.01 μs,0.0000,0 B
Parse,Job-ASDFGH,False,.NET 8.0,Default,99,NA,NA,NA,NA,NA
"""
SEMICOLONS = CSV.replace(",", ";").replace('"1;234.5 ns"', "1,234.5 ns")
COMMAS = SEMICOLONS.translate(str.maketrans(".,", ",."))
FORMS = {"markdown": MARKDOWN, "csv": CSV, "semicolons": SEMICOLONS, "decimal commas": COMMAS}


def without_failure(report):
    return "\n".join(line for line in report.split("\n") if "NA" not in line)


@pytest.mark.parametrize("form", FORMS)
def test_methods_with_their_parameters_are_workloads(write, form):
    scores = bp.read(path := write(FORMS[form]))
    assert levels(scores, "workload") == ["Parse/N=10", "'Read all'/N=10", "Parse/N=99"]
    assert values(scores) == pytest.approx([1234.5, 1200, math.nan], nan_ok=True)
    # With 15 iterations, t is 4.140, and 4.140 × 10 / √15 is the Error of 10.69.
    assert values(scores, "Parse/N=10", "se") == pytest.approx([10 / 15**0.5], 1e-3)
    assert values(bp.read(path, metric="allocated"))[:2] == [2048, 0]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("mean", "verdict"), [("230", "pass"), ("634", "regression")])
def test_two_reports_gate_with_only_a_margin(write, form, mean, verdict):
    old = without_failure(FORMS[form])
    new = old.replace("234", mean).replace("QWERTY", "ZXCVBN").replace("2.45GHz", "3.24GHz")
    gated = run("gate", write(old, "old.txt"), write(new, "new.txt"), "--margin", "5%", "--json")
    assert gated.json["verdict"] == verdict
    assert "setting-differs" not in str(gated.json)


def test_a_benchmark_that_newly_fails_stops_the_gate(write):
    old = CSV.replace("NA,NA,NA,NA,NA", "5.0 ns,0.1 ns,0.1 ns,0,0 B")
    gated = run("gate", write(old, "old.csv"), write(CSV, "new.csv"), "--margin", "5%")
    assert (gated.code, "Parse/N=99" in gated.err) == (2, True)


def test_the_environment_gives_the_machine(write):
    assert machine(write(MARKDOWN)) == "AMD EPYC 7763, 4 CPUs"


def test_runtimes_name_workloads_unless_they_are_compared(write):
    header, row, *_ = CSV.split("\n")
    path = write("\n".join([header, row, row.replace("8.0", "9.0").replace("ASD", "XYZ")]))
    assert levels(bp.read(path), "workload") == [f"Parse/N=10/Runtime=.NET {n}.0" for n in (8, 9)]
    scores = bp.read(path, method="Runtime")
    assert set(scores.methods) == {".NET 8.0", ".NET 9.0"}
    assert levels(scores, "workload") == ["Parse/N=10"]


def test_the_methods_of_one_report_can_be_compared(write):
    scores = bp.read(write(without_failure(CSV)), method="Method")
    assert (set(scores.methods), levels(scores, "workload")) == ({"Parse", "'Read all'"}, ["N=10"])


def test_units_may_be_in_the_headings(write):
    report = 'Method,AnalyzeLaunchVariance,Mean [us],Error [us]\nParse,False,"1,234.5",1.5\n'
    assert values(bp.read(write(report)), "Parse") == [1_234_500]


def test_two_classes_keep_their_benchmarks_apart(write, tmp_path):
    for side in ("old", "new"):
        for name in ("Json", "Xml"):
            write(CSV.replace("Read all", name), f"{side}/results/{name}-report.csv")
        write("Target,Measurement_Value\nParse,5\n", f"{side}/results/Xml-measurements.csv")
    names = set(levels(bp.read([tmp_path / "old", tmp_path / "new"]), "workload"))
    assert names >= {"Json.Parse/N=10", "Xml.Parse/N=10", "'Xml'/N=10"}


def test_another_table_with_a_method_and_a_mean_keeps_its_methods(write):
    scores = bp.read(write("Method,Mean,StdDev\nold,5.0 ms,0.1 ms\nnew,6.0 ms,0.1 ms\n"))
    assert set(scores.methods) == {"old", "new"}


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (MARKDOWN.partition("0.97")[0], "line 15: this row does not have the header's 9 cells"),
        (CSV.partition("234.5")[0], "line 2: this row does not have"),
        (CSV.partition(" KB")[0], 'line 2: Allocated "2" is not a number with a unit'),
        (CSV.replace("1.2 μs", "1.2.3 μs"), 'line 3: Mean "1.2.3 μs"'),
        (CSV.partition("\n")[0], "holds no benchmark"),
        ("Method;AnalyzeLaunchVariance;Mean\nA;False;1,234 ns", "decimals or thousands"),
    ],
)
def test_a_damaged_report_is_refused_with_the_place(write, report, message):
    with pytest.raises(bp.InputError, match=rf"results\.csv.*{message}"):
        bp.read(write(report))
