"""A reproduction's findings beside the published figures, for the terminal and the page alike."""

from collections.abc import Iterator

from pipeline.captures.dataset import by_person
from pipeline.cues import Cues
from pipeline.evaluation.reproduction import published
from pipeline.evaluation.reproduction.protocol import LDA_METHODS, Findings, Rates
from pipeline.evaluation.reproduction.published import Published
from pipeline.evaluation.summary import Table, in_mm, out_of

_CUES: dict[Cues, str] = {
    "portrait": "Portrait jets",
    "range": "Range jets",
    "jets": "Both, summed",
    "both": "Both, guided by the gate's network",
}


def split_facts(findings: Findings) -> dict[str, str]:
    split = findings.split
    captures = len(split.training) + len(split.gallery) + len(split.probes)
    trainers = len(by_person(split.training))
    return {
        "Training": f"{len(split.training):,} captures of {trainers} people (published: 270 of 18)",
        "Gallery": f"{len(split.gallery):,} people, one capture each (published: 103)",
        "Probes": f"{len(split.probes):,} (published: 823)",
        "Strangers among them": f"{split.strangers:,} (published: 13)",
        "Failures to acquire": out_of(len(findings.failures_to_acquire), captures),
    }


def methods_in_order(findings: Findings) -> list[str]:
    return [method for method in published.METHODS | findings.methods if method in findings.methods]


def result_tables(findings: Findings) -> Iterator[Table]:
    if findings.landmarks:
        yield _landmark_table(findings)
    yield _method_table(findings)
    yield _lda_table(findings)
    if findings.expressions:
        yield _expression_table(findings)


def _landmark_table(findings: Findings) -> Table:
    rows = [
        (words, in_mm(mean.raw_mm), in_mm(mean.less_offset_mm), in_mm(published.LANDMARK_ERROR_MM.get(cues)))
        for cues, words in _CUES.items()
        for mean in [findings.landmarks[cues].mean]
    ]
    headings = "Found from", "Raw", "Less the labels' offsets", "Published"
    return Table("Mean landmark error", headings, rows, "The methods use the last.")


def _method_table(findings: Findings) -> Table:
    rows = []
    for method in methods_in_order(findings):
        here, there = findings.methods[method], published.METHODS.get(method, Published())
        rows.append(
            (
                method,
                _beside(100 * here.eer, there.eer),
                _beside(here.auc, there.auc, ".4f"),
                _beside(100 * here.rank_1, there.rank_1),
                _beside(100 * here.rank_5, there.rank_5),
            )
        )
    note = (
        "In brackets: as published, on the Texas set or, for the topographic report's six, on its own 24 people.\n"
        "Every LDA here learned from the training people alone. A lower AUC is better."
    )
    return Table("Methods", ("Method", "EER %", "AUC", "Rank-1 %", "Rank-5 %"), rows, note)


def _lda_table(findings: Findings) -> Table:
    rows = [
        (lda, *(_eer_and_rank(rates.get(method)) for method in LDA_METHODS))
        for lda, rates in findings.lda_variants.items()
    ]
    printed = f"published, {published.LDA}", *(_as_published(published.METHODS[method]) for method in LDA_METHODS)
    note = "The dissertation gives no figures for the other variants, only that they did worse."
    return Table("LDA variants: EER % / rank-1 %", ("LDA", *LDA_METHODS), [*rows, printed], note)


def _expression_table(findings: Findings) -> Table:
    rows = [
        (
            method,
            *(_eer_and_rank(rates[method]) for rates in findings.expressions.values()),
            _as_published(published.EXPRESSIVE.get(method)),
        )
        for method in methods_in_order(findings)
    ]
    headings = "Method", *map(str.capitalize, findings.expressions), "Expressive, published"
    return Table("Probes by expression: EER % / rank-1 %", headings, rows, "Any label but neutral is expressive.")


def _beside(here: float, there: float | None, form: str = ".2f") -> str:
    return f"{here:{form}}" + ("" if there is None else f" ({there:{form}})")


def _eer_and_rank(rates: Rates | None) -> str:
    return f"{100 * rates.eer:.2f} / {100 * rates.rank_1:.2f}" if rates else "-"


def _as_published(figures: Published | None) -> str:
    return f"{figures.eer:.2f} / {figures.rank_1:.2f}" if figures else "-"
