format: jb-book
root: index
parts:
  - caption: The method
    chapters:
      - file: method
      - file: worked_example
  - caption: The replication
    chapters:
      - file: main_results
      - file: data
      - file: readings
  - caption: Manual
    chapters:
      - file: rerun
      - file: evaluate
      - file: features
      - file: formats
      - file: development
