from stormwall.io.download import download, download_folder
from stormwall.job import start_job

job = start_job(globals())
fetch = download_folder if hasattr(job.output, "folder") else download
fetch(job.params.url, job.output[0])
