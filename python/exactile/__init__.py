"""Exact low-precision conversions and ops, and a judge for your own. The work is all done in C++."""

from exactile import _native, ops
from exactile._check import assert_conforms, assert_op_conforms, check, check_op
from exactile._convert import convert
from exactile._native import InputError, formats, profiles
from exactile._report import ConformanceError, Evidence, Finding, Report, write_reports
from exactile._run import Outputs, draw_case, run

__version__ = _native.version
__all__ = [
    "ConformanceError",
    "Evidence",
    "Finding",
    "InputError",
    "Outputs",
    "Report",
    "assert_conforms",
    "assert_op_conforms",
    "check",
    "check_op",
    "convert",
    "draw_case",
    "formats",
    "ops",
    "profiles",
    "run",
    "write_reports",
]
