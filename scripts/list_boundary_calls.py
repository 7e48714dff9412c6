from stormwall.job import start_job

import pandas as pd

from stormwall.io.tables import read_result, write_result

job = start_job(globals())
write_result(pd.concat(map(read_result, job.input.calls)), job.output.calls)
