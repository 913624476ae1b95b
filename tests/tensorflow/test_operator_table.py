"""The manual's table of operators."""

from pathlib import Path

from ci import tensorflow_table


def test_the_table_is_current():
    assert tensorflow_table.PAGE.read_text() == tensorflow_table.page()


def test_all_that_relay_imported_is_there_but_jpeg_decoding():
    relay = Path(__file__).with_name("relay_operators.txt").read_text().split()
    assert set(relay).difference(*tensorflow_table.families().values()) == {"DecodeJpeg"}
