# Each target installs what it needs: Debian packages, and Python ones into .venv.

PYTHON := $(CURDIR)/.venv/bin/python
JOBS ?= $(shell nproc)
WHEEL_BUILD ?= build/wheel
BUILD := cmake --build build --parallel $(JOBS)

.PHONY: all demo test test-slow lint wheel signatures bench gpu-kit clean
.NOTPARALLEL:

all: configure-build
	@$(BUILD) --target repjudge

demo: all
	build/repjudge score examples/answers.jsonl

test: configure-test
	@$(BUILD)
	ctest --test-dir build --parallel $(JOBS) --output-on-failure
	$(PYTHON) -m pytest -q

test-slow: needs-slow wheel configure-test
	@$(BUILD)
	$(PYTHON) -m pytest -q -m slow

lint: needs-lint configure-test
	scripts/lint.sh

# auditwheel copies the shared libraries into the wheel. NVIDIA's stay the user's own.
wheel: needs-build needs-wheel
	rm -rf dist/*.whl build/bare-wheel
	$(PYTHON) -m pip wheel --no-deps --wheel-dir build/bare-wheel --config-settings build-dir=$(WHEEL_BUILD) .
	PATH="$(CURDIR)/.venv/bin:$$PATH" auditwheel repair --exclude 'libcublas*' --wheel-dir dist build/bare-wheel/*.whl
	$(PYTHON) scripts/add_licences.py dist/*.whl

# Run it after adding a verb or an option.
signatures: configure-test
	@$(BUILD) --target _core
	PYTHONPATH=build/python $(PYTHON) scripts/make_signatures.py > python/repjudge/_signatures.pyi

# make bench DATA=folder BENCH="--models 360m --seconds 5"
bench: needs-bench configure-build
	@$(BUILD) --target engine_speed bare_rate
	$(PYTHON) bench/speed.py $(if $(DATA),--data $(DATA)) $(BENCH)

gpu-kit: configure-test
	@$(BUILD) --target engine_speed engine_test
	scripts/make_gpu_kit.sh

clean:
	rm -rf build build-fuzz dist .venv

configure-build: needs-build
	@$(call configure,)

configure-test: needs-build needs-test
	@$(call configure,-DREPJUDGE_TESTS=ON -DREPJUDGE_MODULE=ON)

configure = cmake -S . -B build -G Ninja --log-level=WARNING -DREPJUDGE_PYTHON=$(PYTHON) $(1)

needs-%: .venv/pyvenv.cfg
	@scripts/install_packages.sh $*
	@cmp -s requirements/$*.txt .venv/$*.txt || \
	  { $(PYTHON) -m pip install --quiet -r requirements/$*.txt && cp requirements/$*.txt .venv/$*.txt; }

.venv/pyvenv.cfg:
	@scripts/install_packages.sh build
	python3 -m venv .venv
