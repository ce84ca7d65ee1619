"""The default model: a family of kernel ridge regressions, weighted by leave-one-out error.

``docs/method.md`` has the formulas.
"""
