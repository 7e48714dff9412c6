for panel_name, panel_spec in PANELS.items():

    rule:
        name:
            f"plot_{panel_name}"
        input:
            **panel_spec["inputs"],
        output:
            png=report(
                f"results/figures/{panel_name}.png",
                caption="../config/caption.rst",
                category=panel_spec["target"],
                labels={"panel": panel_name},
            ),
            pdf=f"results/figures/{panel_name}.pdf",
            table=f"results/figures/{panel_name}.tsv",
        log:
            f"logs/plot_panel/{panel_name}.log",
        benchmark:
            f"logs/plot_panel/{panel_name}.benchmark.tsv"
        group:
            "plots"
        conda:
            "../envs/figures.yaml"
        threads: 1
        resources:
            mem_mb=memory(1000, 24, total=max),
            runtime=minutes(10, 5),
        params:
            code=code("plot_panel", panel_spec["module"]),
            drawn_by=panel_spec["module"],
            function=panel_spec["function"],
            arguments=panel_spec["params"],
            caption=panel_spec["caption"],
            simulated=config["simulated"],
        script:
            "../scripts/plot_panel.py"

    OUTPUTS["figures"].append(f"results/figures/{panel_name}.png")
