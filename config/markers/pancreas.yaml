# Marker sets and programmes for pancreatic cancer. Symbols match whatever their case, and those that a panel
# lacks are ignored, so each list can cover several panels. Antibody names follow the genes.
#
# motif_role: the role of a motif that fits this set best. cell_role: the same for a cell type.

cell_types:
  Tumor:
    markers: [GPRC5A, MALL, GPX2, CEACAM5, CEACAM6, S100P, TFF1, TFF2, CAPN8, MSLN, LAMC2, KRT17]
    motif_role: tumor
    cell_role: tumor
  Acinar:
    markers: [AMY2A, PRSS1, CPA1, CTRB1, CELA3A, GATM, AQP8, ANPEP]
  Ductal:
    markers: [CFTR, FXYD2, SLC4A4, SCTR, TM4SF4, BICC1]
  Endocrine:
    markers: [INS, GCG, SST, PPY, CHGA, SCGN, PCSK2]
  CAF:
    markers: [COL1A1, COL3A1, COL5A2, COL11A1, FAP, POSTN, THBS2, VCAN, SFRP2, ASPN, CTSK]
    motif_role: barrier
    cell_role: fibroblast
  Fibroblast:
    markers: [C7, DPT, OGN, CFD, CXCL12, CXCL14, ADAMDEC1, PI16, FBLN1, PDGFRA]
    cell_role: fibroblast
  Adipocyte:
    markers: [ADIPOQ, PLIN1, PLIN4, LPL]
  Smooth muscle:
    markers: [MYH11, DES, CNN1, ACTG2, MYLK]
  Endothelial:
    markers: [PECAM1, VWF, CDH5, CLDN5, PLVAP, CD34, EGFL7, CLEC14A, RAMP2, AQP1, PLXND1, CD31]
    motif_role: vascular
  Pericyte:
    markers: [RGS5, NOTCH3, MCAM, PDGFRB, HIGD1B, STEAP4]
    motif_role: vascular
  T:
    markers: [CD3D, CD3E, CD3G, CD2, TRAC, TRBC2, CD247, CD3]
    motif_role: immune
    subtypes:
      CD8 T:
        markers: [CD8A, CD8B, GZMA, GZMK, CCL5, NKG7, CD8]
        motif_role: effector
        cell_role: effector
      CD4 T:
        markers: [CD4, IL7R, FOXP3, CTLA4, CD40LG, CCR7]
        motif_role: immune
  NK:
    markers: [GNLY, KLRD1, KLRF1, NCR1, FGFBP2, XCL2, CD56]
    motif_role: effector
  B:
    markers: [MS4A1, CD79A, CD79B, CD19, BANK1, PAX5, CD20]
    motif_role: immune
  Plasma:
    markers: [MZB1, JCHAIN, DERL3, TNFRSF17, FKBP11, CD138]
    motif_role: immune
  Macrophage:
    markers: [CD68, CD163, CD14, C1QA, C1QB, C1QC, MS4A7, MS4A6A, AIF1, MRC1]
    motif_role: immune
  Granulocyte:
    markers: [S100A12, S100A8, FCGR3B, CSF3R, MCEMP1, MPO, CD11b]
    motif_role: immune
  Mast:
    markers: [KIT, MS4A2, TPSAB1, HPGDS, GATA2] # not CPA3, which Xenium also detects in acinar cells
    motif_role: immune

modules:
  stemness: [PROM1, CD44, ALDH1A1, ALDH1A3, SOX9, SOX2, LGR5, MET, MYC]
  proliferation: [MKI67, TOP2A, UBE2C, PCNA, CDK1, CENPF, CCNB2, PCLAF, RRM2, TYMS, STMN1, TK1]
  inflammation: [IL1B, IL6, LIF, CXCL1, CXCL2, CXCL6, CXCL8, CFB, LCN2]
  differentiation: [GATA6, TFF1, TFF2, AGR2, AGR3, KRT20, LGALS4, CLDN18, SPDEF]

immune_programs:
  cytotoxic activity: [GZMA, GZMB, GZMK, PRF1, NKG7, GNLY, KLRD1, CST7]
  T-cell activation: [CD3D, CD3E, CD2, CD69, CD28, ICOS, CD40LG, IL2RA, TNFRSF9]
  Th1 inflammation: [IFNG, TBX21, STAT1, IRF1, CXCL9, CXCL10, TNF, TNFAIP3, IL32]
  lymphocyte recruitment: [CCL4, CCL5, CCL19, CCL21, CXCL9, CXCL10, CXCR3, CXCR4, CCR7, SELL]
  B-cell and TLS: [MS4A1, CD79A, CD79B, CD19, BANK1, CXCL13, CXCR5, LTB]
