"""The earlier place of `core/values/amounts.py`, kept until its last callers have moved."""

from ..values.amounts import Amount, is_currency, parse_amount, proven_mark
from .table import is_missing

__all__ = ["Amount", "is_currency", "is_missing", "parse_amount", "proven_mark"]
