"""Measure the embedded `retrieval` example: BM25 code search, with and without query expansion.

    python benchmarks/measure_retrieval.py benchpost/examples/retrieval.csv

The corpus is every function of eight or more lines in the top-level modules of Python's standard
library, without its docstring. A query is the first line of a public function's docstring, and
that function is its one relevant result. Expansion is pseudo-relevance feedback: the terms that
weigh most in the first results join the query. Needs `bm25s`.
"""

import ast
import csv
import re
import sys
import sysconfig
from collections import Counter
from pathlib import Path

import bm25s
import numpy as np

QUERIES = 60
DEPTH = 10
FEEDBACK_RESULTS, FEEDBACK_TERMS, FEEDBACK_WEIGHT = 5, 10, 0.3


def terms(text):
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}", text)]


def functions():
    """Yield each function's name, the first line of its docstring, and its code's terms."""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef) and node.end_lineno - node.lineno >= 7:
                docstring = ast.get_docstring(node) or ""
                node.body = node.body[bool(docstring) :] or [ast.Pass()]
                yield f"{path.stem}.{node.name}", docstring.split("\n")[0], terms(ast.unparse(node))


def expand(index, documents, spread, scores, length):
    """Return `scores` with the feedback terms' scores mixed in."""
    weights = Counter()
    for at in np.argsort(-scores, kind="stable")[:FEEDBACK_RESULTS]:
        for term in documents[at]:
            weights[term] += scores[at] * np.log(len(documents) / spread[term]) / len(documents[at])
    best = weights.most_common(FEEDBACK_TERMS)
    added = sum(weight * index.get_scores([term]) for term, weight in best)
    added = added / sum(weight for _, weight in best)
    return (1 - FEEDBACK_WEIGHT) * scores / length + FEEDBACK_WEIGHT * added


def reciprocal_rank(scores, relevant):
    rank = int((scores >= scores[relevant]).sum())
    return f"{1 / rank if rank <= DEPTH else 0:.6g}"


def main(path):
    names, questions, documents = zip(*functions(), strict=True)
    index = bm25s.BM25()
    index.index(list(documents), show_progress=False)
    spread = Counter(term for document in documents for term in set(document))
    uses = Counter(names)
    eligible = [
        at
        for at, name in enumerate(names)
        if uses[name] == 1 and "._" not in f".{name}" and len(terms(questions[at])) >= 4
    ]
    rng = np.random.default_rng(0)
    rows = []
    for at in sorted(rng.choice(eligible, QUERIES, replace=False)):
        query = terms(questions[at])
        plain = index.get_scores(query)
        runs = {"off": plain, "on": expand(index, documents, spread, plain, len(query))}
        noise = reciprocal_rank(rng.random(len(names)), at)
        named = "yes" if set(terms(names[at].split(".")[1])) & set(query) else "no"
        for method, scores in runs.items():
            score = reciprocal_rank(scores, at)
            rows.append((method, names[at], score, len(query), named, len(names), 1, noise))
    with open(path, "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow("method query mrr@10 words names_it candidates relevant noise".split())
        writer.writerows(rows)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
