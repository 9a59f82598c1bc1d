# make book   run the notebooks and render the book      ARGS="-p K 10" passes options on
# make lab    open the notebooks in JupyterLab
# make test   run the tests                              ARGS="-k curves" passes options on
# make lint   ruff, mypy, import rules, actionlint       needs micromamba, mamba or conda
# make gpu    check and time everything on a CUDA GPU    TORCH="..." gives pip another torch
# make lock   move locks/ to the newest versions         needs the same

PYTHON ?= python3
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
FULL := PATH="$(CURDIR)/.conda/bin:$$PATH"
WORKERS ?= --numprocesses 2 --dist loadfile --no-loadscope-reorder
LOCKED := --constraint locks/pip.txt --only-binary faiss-cpu
INSTALL := .venv/bin/python -m pip install --quiet $(LOCKED) --editable
GPU := build/gpu-venv
TORCH ?= torch torchvision
TORCH_BOUND = $(shell grep -o '"torch[<>][^"]*"' pyproject.toml)
GPU_READY := $(GPU)/.ready-$(firstword $(shell echo '$(subst ',,$(TORCH))' | cksum))
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
NEED_PYTHON = @$(PYTHON) -c '$(NEW_ENOUGH)' || { echo "This needs Python 3.11 or later: name one, as in PYTHON=python3.12."; exit 1; }
# A conda lock serves one platform. Any other solves environment.yml.
CONDA_LOCK := locks/conda-$(shell uname -s)-$(shell uname -m).yml
ENVIRONMENT := $(or $(wildcard $(CONDA_LOCK)),environment.yml)
NEED_CONDA = @test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda on the PATH."; exit 1; }

.PHONY: book lab test lint gpu lock

book: .venv/.book
	.venv/bin/mapapsp book $(ARGS)

lab: .venv/.lab
	PATH="$(CURDIR)/.venv/bin:$$PATH" jupyter lab notebooks $(ARGS)

ifneq ($(CONDA),)
test: .conda/.ready
	$(FULL) OMP_NUM_THREADS=1 pytest $(WORKERS) $(ARGS)
else
# Without conda there are no models: the tests that need them skip, and say why.
test: .venv/.test
	OMP_NUM_THREADS=1 .venv/bin/pytest $(WORKERS) $(ARGS)
endif

lint: .conda/.ready
	$(FULL) ruff check .
	$(FULL) ruff format --check .
	$(FULL) mypy
	$(FULL) lint-imports
	$(FULL) actionlint .github/workflows/*.yml

gpu:
	@nvidia-smi -L 2>/dev/null | grep GPU || { echo "This needs an NVIDIA GPU, and nvidia-smi finds none."; exit 1; }
	$(MAKE) $(GPU_READY)
	$(GPU)/bin/python -m benchmarks.gpu $(ARGS)

lock:
	$(NEED_CONDA)
	locks/update "$(CONDA)" $(CONDA_LOCK)

# An environment is made anew only if it is broken or too old: it may hold the user's packages.
.venv/.book: pyproject.toml locks/pip.txt
	$(NEED_PYTHON)
	.venv/bin/python -c 'import pip; $(NEW_ENOUGH)' 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(INSTALL) ".[book]"
	touch $@

.venv/.lab .venv/.test: .venv/.%: .venv/.book
	$(INSTALL) ".[book,$*]"
	touch $@

# On Linux, PyPI's torch is the CUDA build. Each TORCH starts afresh, or pip would keep the last.
$(GPU_READY): pyproject.toml locks/pip.txt
	$(NEED_PYTHON)
	$(PYTHON) -m venv --clear $(GPU)
	$(GPU)/bin/python -m pip install --quiet $(TORCH_BOUND) $(TORCH)
	$(GPU)/bin/python -m pip install --quiet $(LOCKED) --editable ".[book,models,test]"
	$(GPU)/bin/python -m spacy download en_core_web_sm
	touch $@

.conda/.ready: $(ENVIRONMENT) pyproject.toml
	$(NEED_CONDA)
	rm -rf .conda
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.conda" --file $(ENVIRONMENT)
	.conda/bin/python -m pip install --quiet --no-deps --editable .
	touch $@
