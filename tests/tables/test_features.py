import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from albl.tables.features import make_transformer
from albl.tables.text import TextFeatures

TEXTS = ["my card has not arrived", "the card arrived broken", "how do transfers work here", ""]


def test_numbers_are_imputed_and_scaled_and_categories_are_one_hot():
    frame = pd.DataFrame({"x": [1, None, 3, 2], "colour": ["red", "Red ", "blue", None]})
    transformer = make_transformer(frame)
    root = 2**0.5
    expected = [[-root, 1, 0], [0, 1, 0], [root, 0, 1], [0, 0, 1]]  # The last is for rare ones.
    np.testing.assert_allclose(transformer.fit_transform(frame), expected, atol=1e-6)
    new = pd.DataFrame({"colour": ["green"], "other": [1], "x": [1e9]})
    np.testing.assert_array_equal(transformer.transform(new), [[6, 0, 1]])
    transformer.fit(pd.concat([frame, frame]))
    np.testing.assert_array_equal(transformer.transform(new), [[6, 0, 0, 0]])


def test_new_rows_get_the_features_that_they_would_have_in_the_pool():
    frame = pd.DataFrame(
        {
            "text": TEXTS,
            "day": pd.to_datetime(["2024-01-06", None, "2024-03-01", "2023-01-01"]),
            "flag": [True, None, False, True],
            "count": pd.array([1, None, 2, 3], dtype="Int64"),
            "wait": pd.to_timedelta([1, 2, None, 4], unit="h"),
        }
    )
    before = frame.copy()
    transformer = clone(make_transformer(frame))
    pool = transformer.fit_transform(frame)
    assert sparse.issparse(pool)
    for row in range(4):
        alone = transformer.transform(frame.iloc[[row]])
        np.testing.assert_allclose(alone.toarray(), pool[[row]].toarray(), atol=1e-6)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(("known", "odd"), [("{}%", "5"), ("{}%", 5), ("{}", "5%"), (None, "5%")])
def test_percentages_and_plain_numbers_are_different_units(known, odd):
    rates = [known.format(rate) if known else rate for rate in range(100)]
    transformer = make_transformer(frame := pd.DataFrame({"rate": rates})).fit(frame)
    assert transformer.transform(frame).shape == (100, 1)
    with pytest.raises(ValueError, match=r"in column 'rate' has .* percent sign"):
        transformer.transform(pd.DataFrame({"rate": [odd]}))


def test_text_is_the_tf_idf_of_words_and_characters():
    blocks = [
        TfidfVectorizer(sublinear_tf=True, min_df=2, **options).fit_transform(TEXTS)
        for options in ({"token_pattern": r"\w+"}, {"analyzer": "char_wb", "ngram_range": (2, 5)})
    ]
    expected = normalize(sparse.hstack(blocks))
    found = TextFeatures().fit_transform(TEXTS)
    np.testing.assert_allclose(
        (found @ found.T).toarray(), (expected @ expected.T).toarray(), atol=1e-6
    )


def test_dates_in_an_uncertain_order_are_noted(caplog):
    days = {"sure": ["01/02/2024", "31/01/2024"], "unsure": ["01/02/2024", "03/04/2024"]}
    make_transformer(pd.DataFrame(days))
    assert [record.args for record in caplog.records] == [("unsure",)]


def test_frames_that_cannot_be_used_are_refused():
    with pytest.raises(ValueError, match="several columns are called 'a'"):
        make_transformer(pd.DataFrame([["x", "y"]], columns=["a", "a"]))
    with pytest.raises(ValueError, match="no column is left"):
        make_transformer(pd.DataFrame({"id": ["a", "b"]}))
    frame = pd.DataFrame({"x": [1, None], "k": ["a", "a"]})
    fitted = make_transformer(frame).fit(frame)
    with pytest.raises(ValueError, match="lack the column 'k'"):
        fitted.transform(frame[["x"]])
    with pytest.raises(ValueError, match="'x' holds infinity"):
        fitted.transform(frame.fillna(np.inf))


def test_new_rows_in_another_locale_are_read_or_noted(caplog):
    pool = pd.DataFrame({"day": ["1/31/2024", "11/1/2024"], "x": [1.25, 2.5]})
    encoder = make_transformer(pool).fit(pool)
    dotted = pool.assign(day=["31.01.2024", "01.11.2024"])
    np.testing.assert_array_equal(encoder.transform(dotted), encoder.transform(pool))
    assert not caplog.text
    encoder.transform(pool.assign(x=["1,25", "2,5"]))
    assert "numbers such as '1,25' are not written as in the pool" in caplog.text
