# Public colorectal data: three of 10x Genomics' Xenium sections with their H&E, and TCGA COAD and READ.
# Run it from the repository's root, or copy the sheet and change `samples`. See docs/downloads.md first:
# the slides take hundreds of gigabytes.
samples: config/examples/colorectal_sections.tsv

downloads:
  gdc:
    projects: [TCGA-COAD, TCGA-READ]

survival:
  # From UCSC Xena: log2(RSEM + 1) by gene symbol, and the TCGA-CDR outcomes with age and stage.
  expression: https://tcga.xenahubs.net/download/TCGA.COADREAD.sampleMap/HiSeqV2.gz
  clinical:
    - https://pancanatlas.xenahubs.net/download/Survival_SupplementalTable_S1_20171025_xena_sp
