"""The files of evaluation tools."""

from benchpost.reading.formats.evaluation.common import Evaluation
from benchpost.reading.formats.evaluation.inspect_ai import read_inspect
from benchpost.reading.formats.evaluation.lm_eval import read_lm_eval_results
from benchpost.reading.formats.evaluation.lm_eval_samples import read_lm_eval_samples
from benchpost.reading.formats.evaluation.mteb import read_mteb
from benchpost.reading.formats.evaluation.together import settle
from benchpost.reading.formats.evaluation.trec_eval import read_trec_eval
from benchpost.reading.formats.evaluation.trec_run import read_trec_run
from benchpost.reading.formats.table import Reader

READERS: dict[str, Reader] = {
    "an Inspect log": read_inspect,
    "lm-evaluation-harness results": read_lm_eval_results,
    "lm-evaluation-harness samples": read_lm_eval_samples,
    "an MTEB result": read_mteb,
    "trec_eval's output": read_trec_eval,
    "a TREC run": read_trec_run,
}

__all__ = ["READERS", "Evaluation", "settle"]
