# Every target sets up what it needs. `make VENV= ...` uses the active environment instead, and installs nothing.
VENV ?= .venv
PYTHON ?= python3
CORPUS ?=
PYTEST_FLAGS ?=
UNITY ?= ON

BUILD_PACKAGES := pkg-config libsndfile1-dev libflac-dev libmpg123-dev libvorbis-dev libsoxr-dev libebur128-dev libkissfft-dev libhwy-dev espeak-ng ccache
TEST_PACKAGES := libxxhash-dev libeigen3-dev libhnswlib-dev libleveldb-dev libtinyxml2-dev golang-go
OUR_CPP = $(shell git ls-files '*.h' '*.c' '*.cpp' ':!generated')

ifneq ($(VENV),)
  BIN := $(abspath $(VENV))/bin/
  export PATH := $(BIN):$(PATH)
  NEEDS_BUILD := $(VENV)/.build
  NEEDS_TEST := $(VENV)/.test
  NEEDS_BENCH := $(VENV)/.bench
  NEEDS_WHEEL := $(VENV)/.wheel
endif
PY := "$(BIN)python"
GENERATE := $(PY) -m cwrapxx generate declarations --out generated
CONFIGURE := "$(BIN)cmake" -S . -G Ninja --log-level=WARNING -DPython_EXECUTABLE="$$($(PY) -c 'import sys; print(sys.executable)')"

.PHONY: demo test check-generated lint format generate build bench sanitize soak large-corpus wheel test-install test-extending test-generator test-scan clean

demo: build  ## Streams batches from CORPUS, in LJSpeech's layout, or from a few sentences spoken by espeak-ng.
	$(PY) -m examples.demo $(if $(CORPUS),"$(CORPUS)")

test: build $(NEEDS_TEST)
	$(PY) -m pytest codegen/tests $(PYTEST_FLAGS)
	$(PY) -m pytest tests --ignore=tests/test_extending.py --numprocesses=auto --maxprocesses=4 --dist=loadfile $(PYTEST_FLAGS)

check-generated: $(NEEDS_BUILD)
	$(GENERATE) --check

lint: check-generated $(NEEDS_TEST)
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	"$(BIN)clang-format" --dry-run --Werror $(OUR_CPP)
	$(MAKE) --no-print-directory build
	$(PY) -m mypy

format: $(NEEDS_TEST)
	$(PY) -m ruff format
	"$(BIN)clang-format" -i $(OUR_CPP)

generate: $(NEEDS_BUILD)
	$(GENERATE)

build: generate build/dev/build.ninja  ## Compiles the extension into torchdataxx/.
	MAKEFLAGS= "$(BIN)cmake" --build build/dev

build/dev/build.ninja: | $(NEEDS_BUILD)
	$(CONFIGURE) -B build/dev -DTDX_WERROR=$(if $(CI),ON,OFF) -DCMAKE_UNITY_BUILD=$(UNITY)

bench: build $(NEEDS_BENCH)  ## Times the loader and the generated calls beside their peers.
	$(PY) -m benchmarks.loader $(if $(CORPUS),"$(CORPUS)") $(BENCH_FLAGS)
	$(PY) benchmarks/calls/run.py

sanitize: build $(NEEDS_TEST)
	scripts/sanitize address,undefined asan $(addprefix tests/,pipeline tensor audio text corpora shards cli test_speech.py)
	scripts/sanitize thread tsan tests/pipeline tests/test_speech.py

test-extending: build $(NEEDS_TEST)  ## Builds the manual's new stage in a copy of the project, which takes minutes.
	$(PY) -m pytest tests/test_extending.py

test-generator: $(NEEDS_TEST)  ## Tests cwrapxx with the other compiler and pybind11 release, optimised, and on more random types.
	scripts/install-packages clang-16 libclang-rt-16-dev
	$(PY) -m pip install --quiet --upgrade --target build/pybind11-3.0 'pybind11==3.0.*'
	CWRAPXX_SPLIT=1 CC=clang-16 CXX=clang++-16 $(PY) -m pytest codegen/tests
	PYTHONPATH="$(abspath build/pybind11-3.0)" CWRAPXX_SAMPLES=8 CXXFLAGS=-O2 $(PY) -m pytest codegen/tests

test-scan: $(NEEDS_TEST)  ## Scans, builds and uses six libraries, with no edit.
	scripts/install-packages libre2-dev zlib1g-dev libjsoncpp-dev libcmark-dev
	CWRAPXX_LIBRARIES=1 $(PY) -m pytest -rP codegen/tests/test_scanned_libraries.py

soak: build
	$(PY) -m benchmarks.soak

large-corpus: build $(NEEDS_TEST)
	$(PY) -m benchmarks.large_parquet

# soxr needs libgomp, which is under the GPL, so that one library comes from the system.
wheel: generate $(NEEDS_WHEEL)
	rm -rf dist
	$(PY) -m build --outdir dist codegen
	$(PY) -m build --outdir dist
	$(PY) -m auditwheel repair --exclude libgomp.so.1 --wheel-dir dist dist/torchdataxx-*-linux_*.whl
	rm dist/torchdataxx-*-linux_*.whl

test-install: wheel
	scripts/test-install

clean:
	rm -rf build dist torchdataxx/_C torchdataxx/*.so

$(VENV)/.build: requirements/build.txt pyproject.toml
	scripts/install-packages $(BUILD_PACKAGES)
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/install-packages python3-venv
	test -f "$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" || scripts/install-packages python3-dev
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet -r $<
	$(PY) -m pip install --quiet --no-deps -e codegen -e . --config-settings wheel.cmake=false --config-settings editable.mode=inplace
	@# A plain path in place of the import hook, which would hide the copies of the package that some tests make.
	pwd > "$$(echo $(VENV)/lib/*/site-packages)/_editable_skbc_torchdataxx.pth"
	touch $@

$(VENV)/.test: requirements/test.txt $(VENV)/.build
	scripts/install-packages $(TEST_PACKAGES)
	$(PY) -m pip install --quiet -r requirements/build.txt -r $<
	touch $@

$(VENV)/.bench $(VENV)/.wheel: $(VENV)/.%: requirements/%.txt $(VENV)/.build
	$(PY) -m pip install --quiet -r requirements/build.txt -r $<
	touch $@

include csrc/jit/rules.mk
