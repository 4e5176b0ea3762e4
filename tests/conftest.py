import itertools

import pytest

from driver import Job


@pytest.fixture
def job(tmp_path):
    """Makes jobs from configuration text: job("[s]\\nmodel = ssep ...").run().summary("s")."""
    numbers = itertools.count()
    return lambda text: Job(tmp_path, text, f"job{next(numbers)}")
