"""Unbiased, paired and reproducible figures for policies."""

from cloudhop.evaluation.api import compare, evaluate
from cloudhop.evaluation.comparison import Comparison
from cloudhop.evaluation.interval import Interval
from cloudhop.evaluation.result import Result
from cloudhop.evaluation.store import load_results

__all__ = ["Comparison", "Interval", "Result", "compare", "evaluate", "load_results"]
