"""The default model for numbers: the family, with kernels that are fitted by their likelihood.

``docs/method.md`` has the formulas.
"""
