"""The model for ``Find``: ridge regression on fixed features. ``docs/method.md`` has the formulas.

A review may label tens of thousands of rows, so its cost must grow no faster than the labels.
Pickled models name these modules.
"""
