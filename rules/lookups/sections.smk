from stormwall.io.layouts import files_read


def section_path(sample):
    return fetched(SAMPLES[sample]["path"])


def section_files(sample):
    path = section_path(sample)
    if path == SAMPLES[sample]["path"] and not Path(path).exists():
        raise WorkflowError(f"sample {sample}: {path} does not exist")
    return files_read(path) if path == SAMPLES[sample]["path"] else [path]
