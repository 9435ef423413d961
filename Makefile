# Each target installs what it needs: Debian packages, and Python ones into .venv.

PYTHON := $(CURDIR)/.venv/bin/python
JOBS ?= $(shell nproc)
BUILD := cmake --build build --parallel $(JOBS)

.PHONY: all demo test test-slow lint bench gpu-kit clean
.NOTPARALLEL:

all: configure-build
	@$(BUILD) --target repjudge

demo: all
	build/repjudge score examples/answers.jsonl

test: configure-test
	@$(BUILD)
	ctest --test-dir build --parallel $(JOBS) --output-on-failure
	$(PYTHON) -m pytest -q

test-slow: configure-test
	@$(BUILD)
	$(PYTHON) -m pytest -q -m slow

lint: needs-lint configure-test
	scripts/lint.sh

# make bench DATA=folder BENCH="--models 360m --seconds 5"
bench: needs-bench configure-build
	@$(BUILD) --target engine_speed bare_rate
	$(PYTHON) bench/speed.py $(if $(DATA),--data $(DATA)) $(BENCH)

gpu-kit: configure-build
	@$(BUILD) --target engine_speed
	scripts/make_gpu_kit.sh

clean:
	rm -rf build build-fuzz dist .venv

configure-build: needs-build
	@$(call configure,)

configure-test: needs-build needs-test
	@$(call configure,-DREPJUDGE_TESTS=ON)

configure = cmake -S . -B build -G Ninja --log-level=WARNING -DREPJUDGE_PYTHON=$(PYTHON) $(1)

needs-%: .venv/pyvenv.cfg
	@scripts/install_packages.sh $*
	@cmp -s requirements/$*.txt .venv/$*.txt || \
	  { $(PYTHON) -m pip install --quiet -r requirements/$*.txt && cp requirements/$*.txt .venv/$*.txt; }

.venv/pyvenv.cfg:
	@scripts/install_packages.sh build
	python3 -m venv .venv
