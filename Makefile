PYTHON ?= python3
BIN := .venv/bin
SECONDS_EACH ?= 600
TEST_EXTRAS := .venv/with-test .venv/with-report .venv/with-learn
KERNELS := $(shell find src -name '_[a-z]*.py' -o -name '*.pxd')

.PHONY: demo test lint bench fuzz clean

demo: .venv/built
	$(BIN)/meanap eval examples/qrels.txt examples/run.txt

test: .venv/built $(TEST_EXTRAS)
	$(BIN)/pytest -q -n auto --dist loadfile $(ARGS)

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/built $(TEST_EXTRAS) .venv/with-rivals
	$(BIN)/python -m benchmarks $(ARGS)

fuzz: fuzz-trec fuzz-runs fuzz-polygons

fuzz-%: build/fuzz
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTHONPATH=build/fuzz \
	$(BIN)/python -m fuzz $* --seconds $(SECONDS_EACH) $(ARGS)

build/fuzz: .venv/with-test $(shell find src -name '*.py')
	MEANAP_BOUNDS_CHECKS=1 CFLAGS=-fsanitize=address LDFLAGS=-fsanitize=address \
	$(BIN)/python setup.py -q build --build-lib $@ --build-temp build/fuzz-objects
	touch $@

clean:
	rm -rf .venv build src/*.egg-info benchmarks/.cache
	find src -name '*.so' -delete

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q 'setuptools>=77' 'Cython>=3.1'
	$(BIN)/pip install -q --no-build-isolation -e .
	touch $@

# Installing compiles the kernels, so this has work only once one is edited.
.venv/built: .venv/installed $(KERNELS)
	$(if $(filter .venv/installed,$?),,$(BIN)/python setup.py -q build_ext --inplace)
	touch $@

.venv/with-rivals: .venv/installed $(wildcard benchmarks/requirements/*.txt)
	$(BIN)/pip install -q $(addprefix -r ,$(wildcard benchmarks/requirements/*.txt))
	touch $@

# Asks for the extra's packages alone, so that the kernels are not compiled again.
.venv/with-%: .venv/installed
	$(BIN)/python -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
	print(*project['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(BIN)/pip install -q -r $@.txt
	touch $@
