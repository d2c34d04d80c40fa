"""Reads any record that a command has saved, for `whyword show`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, StrictStr

from whyword.errors import InputError
from whyword.records.files import STUDY_RECORD, TRAINING_RECORD
from whyword.records.folders import StudyRecord, TrainingRecord
from whyword.records.keyword_report import KeywordReport
from whyword.records.reading import Results, read_with, results_in
from whyword.records.schemas import Number, RecordSchema, checked
from whyword.records.word_summary import Section, Summary

_MOST_INSTANCES = 10**8  # a keyword report holds a count for each, so a wrong number could fill the memory


@dataclass(frozen=True)
class Training:
    record: dict[str, Any]


@dataclass(frozen=True)
class Study:
    record: dict[str, Any]


Saved = Results | Summary | KeywordReport | Training | Study


class _SummarySchema(RecordSchema):
    sections: list[Section]
    failed: NonNegativeInt
    min_count: NonNegativeInt


class _Instances(BaseModel):
    histogram: list[NonNegativeInt]


class _KeywordStatistics(BaseModel):
    candidates: NonNegativeInt
    percentiles: dict[int, Number]
    left_out: dict[str, NonNegativeInt]
    instances: _Instances | None


class _KeywordSchema(RecordSchema):
    language: StrictStr
    min_pmi: Number
    statistics: _KeywordStatistics
    keywords: dict[str, list[StrictStr]] = Field(min_length=1)


class _TrainingSchema(RecordSchema, TrainingRecord):
    base: StrictStr


class _StudySchema(RecordSchema, StudyRecord):
    pass


def read_saved(path: Path) -> Saved:
    """Reads a file of records, or the record in a study's or a training's folder."""
    if not path.is_dir():
        return read_with(path, _record_in)
    for name in (STUDY_RECORD, TRAINING_RECORD):
        if (path / name).exists():
            return read_with(path / name, _record_in)
    raise InputError(
        f"The folder {str(path)!r} has no {STUDY_RECORD} or {TRAINING_RECORD}. Give one of its files."
    )


def _record_in(document: Any) -> Saved:
    match document:
        case {"units": _} | {"error": str()} | {"examples": _, "rows": _} | {"confusion": _} | {"flips": _}:
            pass  # these records may have keys of the user's own, with any name
        case {"sections": _, "min_count": _}:
            summary = checked(_SummarySchema, document)
            return Summary(summary.sections, summary.failed, summary.min_count)
        case {"sections": _}:
            raise InputError("This summary has no ranks. Run whyword summarize on its explanations again.")
        case {"keywords": _, "min_pmi": _}:
            return _keyword_report(checked(_KeywordSchema, document))
        case {"tables": _, "rows": _}:
            checked(_StudySchema, document)
            return Study(document)
        case {"finished": False}:
            raise InputError("The run has not finished. Run its command again, which resumes it.")
        case {"epochs": _, "base": _}:
            checked(_TrainingSchema, document)
            return Training(document)
    return results_in(document)


def _keyword_report(valid: _KeywordSchema) -> KeywordReport:
    statistics = valid.statistics
    histogram = statistics.instances.histogram if statistics.instances else []
    if sum(histogram) > _MOST_INSTANCES:
        raise InputError(f"The histogram counts over {_MOST_INSTANCES:,} instances. Restore the file.")
    return KeywordReport(
        valid.language,
        valid.min_pmi,
        valid.keywords,
        statistics.candidates,
        statistics.percentiles,
        statistics.left_out,
        [keywords for keywords, instances in enumerate(histogram) for _ in range(instances)],
    )
