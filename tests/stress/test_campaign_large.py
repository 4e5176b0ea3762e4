"""The long forms of the tests of interruption and scale."""
from driver import assert_same
from interruptions import STUDIES, run_with_kills


def test_a_hundred_kills_change_no_bit(job):
    text = STUDIES.format(draws=60000)
    hits, reductions = run_with_kills(job(text), job(text).run(), 100, longest=0.15, seed=1)
    assert hits >= 90 and reductions >= 10


def test_a_hundred_kills_during_an_extension_change_no_bit(job):
    text = STUDIES.replace("sites = 30, 90", "sites = 30, 90, 1500")
    extended = job(text.format(draws=1000)).run()
    extended.config.write_text(text.format(draws=3000))
    reference = job(text.format(draws=3000)).run()
    hits, reductions = run_with_kills(extended, reference, 100, longest=0.15, seed=2)
    assert hits >= 90 and reductions >= 10


def test_64_ranks_give_the_same_bits(job):
    text = STUDIES.format(draws=2000)
    assert_same(job(text).run(ranks=64).output, job(text).run().output)
