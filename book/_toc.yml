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
      - {file: claims, title: Each claim's verdict}
      - {file: controls, title: When a memory helps}
      - {file: components, title: The two steps}
      - {file: memory_size, title: Size of the memory}
      - {file: retrieval_sets, title: Choice of memory}
      - file: ablations
        title: Smaller experiments
        sections:
          - {file: neighbours, title: Number of neighbours}
          - {file: variants, title: The four variants}
          - {file: negatives, title: Kinds of negatives}
          - {file: open_settings, title: Temperature and prompt}
          - {file: augrc, title: AUGRC}
          - {file: thresholds, title: Caption thresholds}
          - {file: unknown_classes, title: Unknown classes}
      - {file: geometry, title: Instability and calibration}
      - {file: gallery, title: Examples}
  - caption: Other models and methods
    chapters:
      - {file: predictors, title: Other predictors}
      - {file: medical, title: X-rays}
      - {file: encoders, title: Other encoders}
      - {file: baselines, title: Baselines}
      - {file: fine_tuning, title: Fine-tuning}
      - {file: latency, title: Latency}
  - caption: Beyond the paper
    chapters:
      - {file: own_score, title: Try your own score}
      - {file: hallucination, title: False captions}
      - {file: fused, title: What to use instead}
      - {file: tuning, title: Our constants}
      - {file: ratings, title: Against people}
      - {file: guarantee, title: A guaranteed threshold}
      - {file: own_model, title: Your own model}
  - caption: A course
    chapters:
      - {file: saying_no, title: 1. Saying no}
      - {file: reading_curves, title: 2. Reading a curve}
      - {file: calibration, title: 3. Calibration}
      - {file: open_outputs, title: 4. Open-ended outputs}
      - {file: memory_lesson, title: 5. Memory}
      - {file: promise, title: 6. A promise}
      - {file: project, title: 7. Your own score}
      - file: teaching
      - file: glossary
      - file: bibliography
  - caption: Behind the results
    chapters:
      - file: contents
      - file: verdicts
      - file: data
      - file: readings
      - file: baseline_methods
      - file: audit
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
