"""What sources of suggestions gain, and what a useless one costs.

    python benchmarks/suggestions.py DATA [--checks NAME ...] [--seeds FIRST END]

DATA holds the folders paper/, suite/, embedded/ and tables/. The check `real` needs the extra
`embed`, and downloads google/flan-t5-base.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from answers import label, run_checks, table_of
from sklearn.metrics import f1_score
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import scale

from albl import ActiveLearner

sys.path.insert(0, str(Path(__file__).parent / "speed"))
from pools import embeddings, steps_in_turn

KINDS = "none", "30% random", "every third class shifted", "nearest mean", "random"
SPAM_WORDS = r"(?i)\b(?:free|win|won|prize|claim|urgent|txt|cash|call now)\b|www\.|£"


def simulated(kind: str, X: Any, y: Any, rng: np.random.Generator) -> Any:
    """Classes are numbered from 0."""
    count = y.max() + 1
    if kind == "every third class shifted":
        return np.where(y % 3 == 0, (y + 1) % count, y)
    if kind == "nearest mean":
        rows = np.concatenate([rng.permutation(np.flatnonzero(y == c))[:3] for c in range(count)])
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return NearestCentroid().fit(X[rows], y[rows]).predict(X)
    is_random = rng.random(len(y)) < (1 if kind == "random" else 0.3)
    return np.where(is_random, rng.integers(count, size=len(y)), y)


def _run(path: Path, size: int, budgets: Any, batch: int, kind: str, seed: int) -> list[dict]:
    if path.suffix == ".npz":
        X, y = (np.load(path)[key] for key in "Xy")
    else:
        y, X = (table := pd.read_csv(path)).pop("label"), scale(table.to_numpy(float))
    rng, y = np.random.default_rng(seed), np.unique(y, return_inverse=True)[1]
    new, pool = np.split(rng.permutation(len(y)), [min(len(y) // 5, 1000)])
    (X, y), (new_X, new_y) = ((X[at].astype(float), y[at]) for at in (pool[:size], new))
    learner, line = (
        ActiveLearner(X, n_jobs=1, random_state=seed),
        {"source": kind, "set": path.name},
    )
    if kind != "none":
        learner.suggest(range(len(y)), suggested := simulated(kind, X, y, rng))
        line["alone"] = np.mean(suggested == y)
    for budget in budgets:
        rest = label(learner, y, budget, batch)
        line[f"{budget}"] = np.mean(learner.predict()[rest] == y[rest])
        line[f"{budget}, new rows"] = np.mean(learner.model.predict(new_X) == new_y)
    return [line]


def banking(data: Path, seeds: range) -> pd.DataFrame:
    terms = data / "embedded/banking77.npz", 2500, (100, 300), 10
    table = table_of(_run, ((*terms, kind, seed) for kind in KINDS for seed in seeds))
    return table.groupby("source", sort=False).mean(numeric_only=True)


def suite(data: Path, seeds: range) -> pd.DataFrame:
    """Also give the lead over the better of the source alone and no source, set by set."""
    paths = sorted([*data.glob("paper/*.csv"), *data.glob("suite/*")])
    cases = ((path, 1000, (25, 100), 5, kind, s) for path in paths for kind in KINDS for s in seeds)
    table = table_of(_run, cases).groupby(["source", "set"], sort=False).mean()
    for budget in ("25", "100"):
        without = table.loc["none", budget].reindex(table.index, level="set")
        table[f"{budget}, lead"] = table[budget] - np.fmax(table["alone"], without)
    return table.groupby("source", sort=False).mean()


def _model_labelled(texts: list[str]) -> Any:
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    name, said = "google/flan-t5-base", []
    tokenizer, model = (
        AutoTokenizer.from_pretrained(name),
        AutoModelForSeq2SeqLM.from_pretrained(name),
    )
    yes, no = (tokenizer(word).input_ids[0] for word in ("yes", "no"))
    order = np.argsort(list(map(len, texts)))
    for part in np.array_split(order, len(texts) // 32):
        prompts = [
            f"Text message: {texts[at]}\nIs this message spam? Answer yes or no." for at in part
        ]
        inputs = tokenizer(
            prompts, padding=True, truncation=True, max_length=128, return_tensors="pt"
        )
        with torch.inference_mode():
            logits = model(**inputs, decoder_input_ids=torch.zeros(len(part), 1, dtype=int)).logits
        said += (logits[:, 0, yes] > logits[:, 0, no]).tolist()
    return np.where(said, "spam", "ham")[np.argsort(order)]


def real(data: Path, seeds: range) -> pd.DataFrame:
    """Give the macro F1 on 1,500 SMS messages, with keyword rules and with a language model."""
    table = pd.read_csv(data / "tables/sms.csv").sample(1500, random_state=0)
    texts, y = table["text"].tolist(), table["label"].to_numpy()
    rules = np.where(table["text"].str.contains(SPAM_WORDS), "spam", None)
    sources = {"none": None, "rules": rules, "model-labelled": _model_labelled(texts)}

    def run(source: str, seed: int) -> list[dict[str, Any]]:
        learner = ActiveLearner(texts, classes=["ham", "spam"], n_jobs=1, random_state=seed)
        line: dict[str, Any] = {"source": source}
        if (suggested := sources[source]) is not None:
            learner.suggest(range(len(y)), suggested)
            line["alone"] = f1_score(y == "spam", suggested == "spam", average="macro")
        for budget in (0, 25, 100)[suggested is None :]:
            rest = label(learner, y, budget, 5)
            line[f"{budget}"] = f1_score(y[rest], learner.predict()[rest], average="macro")
        return [line]

    return table_of(run, ((one, s) for one in sources for s in seeds)).groupby("source").mean()


def speed(data: Path, seeds: range) -> pd.DataFrame:
    """Time 100 steps around 500 labels, in turns, on 1,000,000 x 384 with 20 classes."""
    (X, y), rng = embeddings(1_000_000, 384, 20), np.random.default_rng(0)
    learners, first = {}, rng.choice(len(X), 445, replace=False)
    for kind in KINDS[:2]:
        learner = learners[kind] = ActiveLearner(X, random_state=0)
        start = time.perf_counter()
        if kind != "none":
            learner.suggest(np.arange(len(y)), simulated(kind, X, y, rng))
        learner.tell(first, y[first])
        label(learner, y, 450, 1)
        print(f"Set-up with the source {kind!r}: {time.perf_counter() - start:.1f} s")
    return steps_in_turn({kind: (learner, y) for kind, learner in learners.items()})


if __name__ == "__main__":
    run_checks(__doc__, [banking, suite, real, speed])
