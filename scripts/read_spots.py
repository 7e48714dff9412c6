from stormwall.job import start_job

from stormwall.errors import about
from stormwall.io.sections import write_section
from stormwall.io.spots import read_spots
from stormwall.io.tables import read_result

job = start_job(globals())
positions = read_result(job.input.positions)
with about(f"sample {job.wildcards.sample}"):
    spots = read_spots(job.params.path, positions, job.params.microns_per_unit, **job.params.options)
write_section(spots, job.output.spots)
