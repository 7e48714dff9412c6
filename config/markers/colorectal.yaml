# Marker sets and programmes for colorectal cancer. Symbols match whatever their case, and those that a panel
# lacks are ignored, so each list can cover several panels. Antibody names follow the genes.
#
# motif_role: the role of a motif that fits this set best. cell_role: the same for a cell type.

cell_types:
  Tumor:
    markers: [EPCAM, CEACAM5, CEACAM6, S100P, LCN2, SOX9, GPX2, MYC, ASCL2, RNF43, CD24, Pan-Keratin, Beta catenin]
    motif_role: tumor
    cell_role: tumor
  Epithelial:
    markers: [CA1, CA2, CA4, SLC26A3, AQP8, GUCA2A, MS4A12, CLCA4]
  Goblet:
    markers: [MUC2, CLCA1, ITLN1, SPDEF, FCGBP, REP15]
  Endocrine:
    markers: [CHGA, CHGB, SCGN, NEUROD1, SCG2, GCG]
  CAF:
    markers: [COL1A1, COL1A2, COL3A1, COL5A2, FAP, POSTN, THBS2, MMP11, VCAN, THBS1, TIMP3, DPYSL3, SMA]
    motif_role: barrier
    cell_role: fibroblast
  Fibroblast:
    markers: [C7, DPT, OGN, CFD, CXCL12, CXCL14, ADAMDEC1, PI16, FBLN1, PDGFRA]
    cell_role: fibroblast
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
    markers: [CPA3, KIT, MS4A2, TPSAB1, HPGDS, GATA2]
    motif_role: immune

modules:
  stemness: [LGR5, ASCL2, SMOC2, OLFM4, RNF43, EPHB3, RGMB, SOX9]
  proliferation: [MKI67, TOP2A, UBE2C, PCNA, CDK1, CENPF, CCNB2, PCLAF, RRM2, TYMS, STMN1, TK1]
  inflammation: [IL1B, CXCL1, CXCL2, CXCL3, CXCL8, CCL20, DUOX2, PI3, LCN2]
  differentiation: [KRT20, CA1, CA2, CEACAM7, SLC26A3, AQP8, GUCA2A, MS4A12, FABP1, TFF1]

immune_programs:
  cytotoxic activity: [GZMA, GZMB, GZMK, PRF1, NKG7, GNLY, KLRD1, CST7]
  T-cell activation: [CD3D, CD3E, CD2, CD69, CD28, ICOS, CD40LG, IL2RA, TNFRSF9]
  Th1 inflammation: [IFNG, TBX21, STAT1, IRF1, CXCL9, CXCL10, TNF, TNFAIP3, IL32]
  lymphocyte recruitment: [CCL4, CCL5, CCL19, CCL21, CXCL9, CXCL10, CXCR3, CXCR4, CCR7, SELL]
  B-cell and TLS: [MS4A1, CD79A, CD79B, CD19, BANK1, CXCL13, CXCR5, LTB]
