PYTHON ?= python3
PYTHON312 ?= python3.12
BIN := .venv/bin
# Loading every installed plugin would import Schemathesis and rewrite all of Hypothesis in each worker.
PYTEST := $(BIN)/pytest --quiet --disable-plugin-autoload -p xdist -p anyio -p hypothesispytest

# Otherwise every test worker rewrites the assertions of every test file on every run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test slow audio many-machines lint interop bench nautilus generated manual bundle constraints

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "oddsdesk needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/.ci-installed: .venv/.installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[ci]'
	@touch $@

demo: install
	$(BIN)/oddsdesk demo

# Three workers even on two cores, since tests wait for their servers.
test: install
	$(PYTEST) --numprocesses 3 --dist worksteal

# Needs Chromium and Node on PATH.
slow: .venv/.ci-installed tests/interop/node_modules/.installed
	$(PYTEST) --numprocesses 3 --dist worksteal -m slow

audio: install build/whisper-tiny/model.bin
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[audio]'
	SPEECH_MODEL=$(CURDIR)/build/whisper-tiny $(PYTEST) -m audio

# The smallest Whisper model, from Hugging Face. Converting it needs PyTorch, which nothing else does.
build/whisper-tiny/model.bin:
	$(PYTHON) -m venv build/converter
	build/converter/bin/python -m pip install --quiet torch==2.13.0 transformers ctranslate2
	build/converter/bin/ct2-transformers-converter --model openai/whisper-tiny --output_dir $(@D) \
		--quantization int8 --copy_files tokenizer.json preprocessor_config.json --force
	rm -rf build/converter

# A test is repeated on PostgreSQL and S3 if its subject can differ there: a write that takes a lock
# or a lease, a query with its own ordering, search or batching, or a stored object. A test of
# arithmetic, parsing or wording is not. Within these paths, `one_machine` leaves a test out.
STORE_TESTS := tests/store tests/surfaces/test_two_servers.py $(addprefix tests/services/, \
	account alerts bets/test_ledger.py gate ingest notify research upkeep test_worker.py board/test_board.py board/test_slate.py \
	board/test_two_ids.py markets/test_search.py markets/test_everyday_search.py \
	scans/test_question_arbitrage.py mentions/test_live.py odds/test_view.py)

# Needs PostgreSQL 15 or newer, and SeaweedFS's `weed` on PATH. The tests start and stop both.
many-machines: install
	$(PYTEST) --numprocesses 2 --dist worksteal --many-machines $(STORE_TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m scripts.check_access
	$(BIN)/python -m scripts.check_venue_names

# Needs Node 22 on PATH.
interop: .venv/.ci-installed tests/interop/node_modules/.installed
	$(PYTEST) --numprocesses 2 -m interop

tests/interop/node_modules/.installed: tests/interop/package.json
	npm install --prefix tests/interop --ignore-scripts --no-package-lock --no-audit --no-fund
	@touch $@

bench: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	ODDSDESK_OFFLINE=1 $(BIN)/python -m benchmarks

# The replay benchmark's baseline. It needs Python 3.12: make nautilus PYTHON312=path/to/python
nautilus:
	$(PYTHON312) -m venv build/nautilus
	build/nautilus/bin/python -m pip install --quiet nautilus_trader==1.231.0

# The tools' schema snapshots, and the manual's pages of tools, settings and tables.
generated: install
	$(BIN)/python -m scripts.generate

# Puts what the manual's commands print now in place of what its pages show. Read the diff.
manual: install
	REWRITE_MANUAL=1 $(PYTEST) tests/manual/test_commands.py

bundle: install
	$(BIN)/python -m scripts.bundle

constraints:
	rm -rf build/pins && $(PYTHON) -m venv build/pins
	build/pins/bin/python -m pip install --quiet --editable '.[dev,ci,bench,audio]'
	build/pins/bin/python -m pip freeze --exclude-editable > constraints.txt
