title: CC3M
task: memory
reader: conceptual_captions
folder: cc3m
options: {file: Validation_GCC-1.1.0-Validation.tsv}
memory_stand_in: CC3M's validation captions replace the paper's 15M captions
size: {texts: 15543}
downloads:
  - provides: Validation_GCC-1.1.0-Validation.tsv
    megabytes: 3
    apply: https://ai.google.com/research/ConceptualCaptions/download
