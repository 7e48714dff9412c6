from stormwall.job import start_job

from functools import cache, partial

import pandas as pd

from stormwall.atlas.describe import enriched_terms
from stormwall.atlas.reasons import or_reason, read_labelled, stack, with_values
from stormwall.atlas.role_table import Roles
from stormwall.cohort import pseudobulk
from stormwall.cohort.comparison import compare_groups, patient_values
from stormwall.cohort.groups import TEST_COLUMNS, group_pairs, patient_groups
from stormwall.errors import NotAvailable
from stormwall.io.tables import read_result, write_result
from stormwall.stats.gene_sets import read_gmt

job = start_job(globals())
sheet, settings, roles = pd.DataFrame(job.params.sheet), job.params.cohort, Roles.read(*job.input.roles)
patients, enrichment = read_result(job.input.patients), read_result(job.input.enrichment)
fractions, immune = (
    read_labelled(path).query("tissue == 'tumor'") for path in (job.input.fractions, job.input.immune)
)
values = patient_values(sheet, patients, enrichment, fractions, immune, roles, settings)
write_result(values, job.output.measures)
write_result(
    or_reason(lambda: compare_groups(values, sheet, settings, job.params.seed), TEST_COLUMNS),
    job.output.tests,
)


@cache
def barrier_profiles() -> pd.DataFrame:
    profiles = zip(sheet["patient"], map(read_result, job.input.by_motif), strict=True)
    return pseudobulk.pseudobulk(profiles, roles.labels("barrier"), settings["min_cells"])


def genes_of(pair: tuple[str, ...]) -> pd.DataFrame:
    return pseudobulk.differential_genes(barrier_profiles(), patient_groups(sheet), pair)


def gene_tests() -> pd.DataFrame:
    pairs = group_pairs(patient_groups(sheet), settings["groups"])
    tables = [or_reason(partial(genes_of, pair)).assign(group_a=pair[0], group_b=pair[1]) for pair in pairs]
    return stack(tables, first=pseudobulk.COLUMNS)


tests = or_reason(gene_tests, pseudobulk.COLUMNS)
raised = pseudobulk.raised_genes(tests, settings["max_q"])
write_result(tests, job.output.genes)
write_result(pseudobulk.signatures(raised, settings["signature_share"]), job.output.signatures)


def terms() -> pd.DataFrame:
    tested = with_values(tests, "q")["gene"].unique()
    if not any(raised.values()):
        raise NotAvailable(f"no gene differs between the groups at q ≤ {settings['max_q']}")
    return enriched_terms(
        raised, tested, read_gmt(job.input.gene_sets) if job.input.gene_sets else None, "signature"
    )


write_result(or_reason(terms, ["signature", "term"]), job.output.go)
