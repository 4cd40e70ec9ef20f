PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed
LAID_OUT := build/laid-out

.PHONY: install demo test quick lint generated

install: $(INSTALLED)

# An old pip takes minutes to resolve these packages.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/pairflow demo

# A file's tests share trained models, so each file stays with one worker.
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

QUICK := read read_forms write settings split evaluation task_metrics text locks cron notify
quick: install
	$(BIN)/pytest --numprocesses 2 $(QUICK:%=tests/test_%.py) \
		tests/test_format_1.py::test_a_bundle_keeps_its_scores_and_its_name

# The checkers cannot follow the folder mapping in pyproject.toml, so they get the installed layout.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(LAID_OUT) && mkdir -p $(LAID_OUT)
	cp -r pairflow benchmarks pyproject.toml $(LAID_OUT)
	cp -r flows tasks models $(LAID_OUT)/pairflow
	cd $(LAID_OUT) && $(CURDIR)/$(BIN)/mypy --cache-dir ../../.mypy_cache pairflow benchmarks
	cd $(LAID_OUT) && $(CURDIR)/$(BIN)/lint-imports --no-cache

# params.yaml, dvc.yaml and docs/settings.md follow the schema and the pipeline template.
generated: install
	$(BIN)/python docs/generate.py
