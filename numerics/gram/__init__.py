"""Gram matrices, in blocks."""

from widelimit.numerics.gram.planning import Plan, plan

__all__ = ["Plan", "plan"]
