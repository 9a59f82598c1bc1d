title: CC3M
task: memory
reader: conceptual_captions
folder: cc3m
options: {file: Validation_GCC-1.1.0-Validation.tsv}
memory_stand_in: CC3M's validation captions replace the paper's 15M captions
# At 2 bits, the large memory moves several AURCs by more than the snapshot's budget of 0.005.
snapshot_bits: {retrieved: 4}
size: {texts: 15543}
downloads:
  - provides: Validation_GCC-1.1.0-Validation.tsv
    megabytes: 3
    apply: https://ai.google.com/research/ConceptualCaptions/download
