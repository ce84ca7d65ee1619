"""Models that were pickled in format 2 name this module. The core does not use it."""

from albl._embedding.word_features import WordFeatures as WordFeatures
