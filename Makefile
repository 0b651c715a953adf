# Each target installs what it lacks; see scripts/setup.

PYTHON := .venv/bin/python
JOBS ?= $(shell nproc)
REPEATS ?= 10
OUT ?= build/paper
BUILT := all
export PYTHONPATH := $(CURDIR)/build/develop/python
# scripts/setup leaves it to Python to compile each module once, when it is first imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: release develop demo test sanitize thread-sanitize debug-check lint format bench bench-tables bench-forecasts bench-scaling paper gpu-kit docs

release:
	@scripts/setup demo
	@cmake --preset release -DPython_EXECUTABLE="$(CURDIR)/$(PYTHON)" --log-level=WARNING >/dev/null
	cmake --build --preset release -j $(JOBS) --target $(BUILT)

develop:
	@scripts/setup dev
	@cmake --preset develop $(BATCHES:%=-DRANDLEARN_BATCHES=%) --log-level=WARNING >/dev/null
	cmake --build --preset develop -j $(JOBS)

demo: BUILT := randlearn_cli
demo: release
	@PYTHONPATH="$(CURDIR)/python" $(PYTHON) scripts/demo.py build/release/randlearn "$(DATA)" "$(TARGET)" $(FLAGS)

# The tests run side by side, so an idle thread of OpenBLAS or OpenMP sleeps instead of spinning.
test: export OPENBLAS_THREAD_TIMEOUT := 4
test: export OMP_WAIT_POLICY := passive
test: develop
	ctest --preset develop -j $(JOBS)
	$(PYTHON) -m pytest -q -rs -n $(JOBS) --dist loadfile
	$(PYTHON) examples/quickstart.py

sanitize:
	@scripts/setup lint
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	cmake --build --preset sanitize -j $(JOBS)
	ctest --preset sanitize -j $(JOBS)
	scripts/fuzz

thread-sanitize:
	@scripts/setup lint
	@cmake --preset thread --log-level=WARNING >/dev/null
	cmake --build --preset thread -j $(JOBS)
	ctest --preset thread -j $(JOBS)

debug-check:
	@scripts/setup dev
	@cmake --preset debug --log-level=WARNING >/dev/null
	cmake --build --preset debug -j $(JOBS)
	tests/threads "$(CURDIR)/build/debug/randlearn"

lint: develop
	@scripts/setup lint
	scripts/lint $(SINCE)

format:
	@scripts/setup dev
	git ls-files -co --exclude-standard '*.h' '*.cpp' '*.cu' | xargs .venv/bin/clang-format -i
	.venv/bin/ruff check --quiet --fix-only
	.venv/bin/ruff format --quiet

bench: develop
	@build/develop/randlearn info
	$(PYTHON) bench/speed.py build/develop/bench/row_latency
	$(PYTHON) bench/speed.py avx2
	$(PYTHON) bench/accuracy.py
	$(PYTHON) bench/reading.py build/develop/randlearn
	$(PYTHON) bench/auto.py
	$(PYTHON) bench/losses.py
	$(PYTHON) bench/family.py
	$(PYTHON) bench/projections.py
	$(PYTHON) bench/reservoir_speed.py
	$(PYTHON) bench/reservoir_accuracy.py

bench-tables: develop
	@scripts/setup bench
	@build/develop/randlearn info
	$(PYTHON) bench/tables.py build/develop/bench/row_latency docs/images/tables.svg

# statsforecast needs an older pandas than the other benchmarks.
bench-forecasts: develop
	python3 -m venv build/forecasts
	build/forecasts/bin/pip install --quiet statsforecast==2.1.1 mlforecast==1.1.0 lightgbm==4.7.0 narwhals
	@build/develop/randlearn info
	build/forecasts/bin/python bench/forecasts.py

bench-scaling: develop
	@build/develop/randlearn info
	$(PYTHON) bench/scaling.py build/develop/randlearn

paper: develop
	$(PYTHON) bench/paper.py build/develop/randlearn --repeats $(REPEATS) --output "$(OUT)"

gpu-kit: develop
	scripts/gpu-check --pack

docs: develop
	$(PYTHON) scripts/options_page.py > docs/options.md
