"""Models that were pickled in format 2 name this module."""

from albl._data.given import reshaped as reshaped
