format: jb-book
root: index
parts:
  - caption: The replication
    chapters:
      - {file: method, title: The method}
      - {file: worked_example, title: The method in code}
      - {file: main_results, title: The main result (Table 2)}
      - {file: why, title: Why it comes out so}
      - {file: advice, title: What to use}
      - {file: claims, title: "Every claim, and our limits"}
  - caption: The paper, table by table
    chapters:
      - file: contents
      - file: geometry
      - file: gallery
      - file: retrieval_sets
      - file: predictors
      - file: medical
      - file: components
      - file: encoders
      - file: baselines
      - file: fine_tuning
      - file: latency
      - file: augrc
      - file: unknown_classes
      - file: neighbours
      - file: memory_size
      - file: variants
      - file: negatives
      - file: thresholds
  - caption: Behind the results
    chapters:
      - file: verdicts
      - file: data
      - file: readings
      - file: open_settings
      - file: baseline_methods
      - file: audit
  - caption: Beyond the paper
    chapters:
      - {file: controls, title: When a memory helps}
      - {file: hallucination, title: False captions}
      - {file: fused, title: Our scores for classes and wording}
      - {file: tuning, title: Our constants}
      - {file: ratings, title: Against people}
      - {file: guarantee, title: A guaranteed threshold}
      - {file: own_score, title: Try your own score}
      - {file: own_model, title: Your own model}
  - caption: A course
    chapters:
      - {file: saying_no, title: 1. Saying no}
      - {file: reading_curves, title: 2. Reading a curve}
      - {file: calibration, title: 3. Calibration}
      - {file: open_outputs, title: 4. Open-ended outputs}
      - {file: memory_lesson, title: 5. Memory}
      - {file: promise, title: 6. A promise}
      - {file: chat_models, title: 7. Chat models}
      - {file: project, title: 8. Your own score}
      - file: teaching
      - file: glossary
      - file: bibliography
  - caption: Manual
    chapters:
      - file: install
      - file: rerun
      - file: extending
      - file: your_model
      - file: trim_captions
      - file: add
  - caption: Reference
    chapters:
      - file: scoring
      - file: evaluate
      - file: api
      - file: speed
      - file: features
      - file: full_scale
      - file: formats
      - file: development
      - file: status
