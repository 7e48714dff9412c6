import re
import sys

import pytest

from stormwall.simulate.cohort import write_cohort


@pytest.mark.parametrize("flags, limit", [([], sys.maxsize), (["--max-jobs-per-timespan", "7/1s"], 7)])
def test_only_a_users_own_rate_limit_is_kept(tmp_path, workflow, flags, limit):
    config = write_cohort(tmp_path / "data", patients=1, cells=200, normals=False)
    log = workflow(tmp_path, config, "--verbose", *flags, "--until", "check_sections").stderr
    assert int(re.search(r"after job selection: .*'_job_count': (\d+)", log)[1]) == limit
