def survival_files(key):
    entries = SURVIVAL[key] or []
    return [fetched(entry) for entry in ([entries] if isinstance(entries, str) else entries)]


def survival_panel(name, source, outputs, caption, **params):
    inputs = {key: getattr(source.output, key) for key in outputs}
    panel(name, "survival", "survival", caption=caption, inputs=inputs, params=params)
