# Everything: the book, the models, Java for the caption metrics, and the checks.
# For an NVIDIA GPU, see book/install.md.
name: mapapsp
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  # The library
  - click
  - faiss-cpu=1.10
  - filelock
  - jinja2
  - markdown-it-py
  - numpy
  - openpyxl
  - pandas
  - pillow
  - pooch
  - pyarrow
  - pydantic
  - pyyaml
  - scipy
  - threadpoolctl
  - tqdm
  # The models. On x86, this torch holds mkl below 2026, with which faiss fails to import.
  # Do not name mkl here: it has no Arm build.
  - pytorch-cpu=2.10
  - torchvision=0.25=cpu*
  - transformers=5.17
  - accelerate
  - open-clip-torch=3.3
  - sentencepiece
  - protobuf
  - spacy=3.8
  - spacy-model-en_core_web_sm=3.8
  - nltk
  - datasets=5
  - inflect
  - num2words
  - pydicom
  - pycocoevalcap=1.2
  - openjdk=25
  # The book
  - jupyter-book=1.0.4.post1
  - jupyterlab
  - matplotlib-base>=3.10
  - papermill
  - scikit-image
  - scikit-learn
  - seaborn-base>=0.13
  - tabulate>=0.9
  - pydata-sphinx-theme=0.16
  - sphinx-book-theme=1.2
  - mathjax=3.2.2
  # The checks
  - actionlint
  - beautifulsoup4
  - psutil
  - pytest
  - pytest-xdist>=3.8
  - hypothesis
  - ruff
  - mypy
  - types-pyyaml
  - pip:
      - import-linter
      - mapie
      - otter-grader>=7
      - playwright
      - pyspellchecker>=0.9
      - ray[data]
