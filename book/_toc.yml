format: jb-book
root: index
parts:
  - caption: The method
    chapters:
      - file: method
      - file: worked_example
  - caption: The experiments
    chapters:
      - {file: main_results, title: Main results}
      - {file: components, title: The two steps}
      - {file: memory_size, title: Size of the memory}
      - {file: retrieval_sets, title: Choice of memory}
      - {file: neighbours, title: Number of neighbours}
      - {file: variants, title: The four variants}
      - {file: open_settings, title: Temperature and prompt}
      - {file: augrc, title: AUGRC}
      - {file: thresholds, title: Caption thresholds}
      - {file: unknown_classes, title: Unknown classes}
      - {file: geometry, title: Instability and calibration}
  - caption: Behind the results
    chapters:
      - file: contents
      - file: verdicts
      - file: data
      - file: readings
      - file: audit
  - caption: Manual
    chapters:
      - file: rerun
      - file: evaluate
      - file: features
      - file: formats
      - file: development
