# Each target sets up what it needs. ARGS goes to the target's program:
#   make test ARGS='-k batch'        make speed ARGS=--help
PYTHON ?= python3
FOOTAGE ?= ../shared/footage
CLIPS ?= ../shared/clips
TROUBLES ?= ../shared/troubles
ACCURACY = -m benchmarks.accuracy --footage "$(FOOTAGE)" --clips "$(CLIPS)" --troubles "$(TROUBLES)"
VENV := .venv
BENCH := .venv-benchmarks
LOWEST := .venv-lowest
DVR_SCAN := .venv-dvr-scan
TRAINING := .venv-training
INSTALL := -m pip install --quiet --disable-pip-version-check
# A file's tests share their fixtures. Three workers keep two cores busy, since many tests wait.
PYTEST = -m pytest --dist loadfile --numprocesses $(WORKERS)
WORKERS ?= 3

.PHONY: demo test test-windows test-lowest lint accuracy accuracy-quick stages speed papers samples network

demo: $(VENV)/.product
	$(VENV)/bin/reprocs-video separate sample_clips/courtyard/video.mp4 --out demo-output --overwrite
	$(VENV)/bin/reprocs-video score demo-output/mask.mkv sample_clips/courtyard/truth.mkv

test: $(VENV)/.tools
	$(VENV)/bin/python $(PYTEST) $(ARGS)

test-windows:
	PYTHON=$(PYTHON) tests/run-under-wine $(ARGS)

test-lowest: $(LOWEST)/.tools
	$(LOWEST)/bin/python $(PYTEST) $(ARGS)

lint: $(VENV)/.tools
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

accuracy: $(BENCH)/.peers
	$(BENCH)/bin/python $(ACCURACY) $(ARGS)

accuracy-quick: $(VENV)/.tools
	$(VENV)/bin/python $(ACCURACY) --quick $(ARGS)

stages: $(BENCH)/.peers
	$(BENCH)/bin/python -m benchmarks.stages --footage "$(FOOTAGE)" $(ARGS)

speed: $(BENCH)/.peers $(DVR_SCAN)/.peer
	$(BENCH)/bin/python -m benchmarks.speed --footage "$(FOOTAGE)" --clips "$(CLIPS)" \
		--dvr-scan $(DVR_SCAN)/bin/dvr-scan $(ARGS)

papers: $(VENV)/.tools
	$(VENV)/bin/python -m benchmarks.papers $(ARGS)

samples: $(VENV)/.tools
	$(VENV)/bin/python -m sample_clips
	$(VENV)/bin/python -m sample_clips.readme_picture

# By default, glibc gives each step's memory back to the system, which slows the fitting.
network: $(TRAINING)/.tools
	MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_THRESHOLD_=1000000000 \
		$(TRAINING)/bin/python -m training $(ARGS)

$(TRAINING)/.tools: pyproject.toml
	$(PYTHON) -m venv $(TRAINING)
	$(TRAINING)/bin/python $(INSTALL) --editable '.[training]'
	@touch $@

$(VENV)/.product: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python $(INSTALL) --editable .
	@touch $@

$(VENV)/.tools: $(VENV)/.product
	$(VENV)/bin/python $(INSTALL) --editable '.[benchmarks,cluster,dev,test]'
	@touch $@

# Each dependency at the lowest version that pyproject.toml allows.
$(LOWEST)/.tools: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -nE '/^dependencies/,/^\[/s/^ +.([a-z0-9-]+)>=([0-9.]+)[^;]*(;.*)?.,( +#.*)?$$/\1==\2\3/p' \
		$< >$(LOWEST)/lowest.txt
	$(LOWEST)/bin/python $(INSTALL) --requirement $(LOWEST)/lowest.txt --editable '.[test]'
	@touch $@

# GSOC is only in OpenCV's contrib build. It goes in first, so that hatch_build.py keeps it.
$(BENCH)/.peers: pyproject.toml
	$(PYTHON) -m venv --clear $(BENCH)
	$(BENCH)/bin/python $(INSTALL) opencv-contrib-python-headless
	$(BENCH)/bin/python $(INSTALL) --editable '.[benchmarks]'
	@touch $@

# DVR-Scan needs an older OpenCV than we do.
$(DVR_SCAN)/.peer:
	$(PYTHON) -m venv $(DVR_SCAN)
	$(DVR_SCAN)/bin/python $(INSTALL) dvr-scan
	@touch $@
