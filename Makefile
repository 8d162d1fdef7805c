# Each target sets up what it needs. docs/development.md says what they are for.
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
QUICK := .venv/$(BIN)/python
HEAVY := .venv-frameworks/$(BIN)/python
NATIVE := Cargo.toml pyproject.toml $(shell find src -name '*.rs')
FUZZ_SECONDS ?= 600

.PHONY: test lint test-frameworks test-install guarantee bench bench-wide baselines soak fuzz

test: .venv/ready
	cargo test
	$(QUICK) -m pytest -q
	PYTHONPATH=.venv/oldest $(QUICK) -m pytest -q tests/python/test_gymnasium.py

lint: .venv/ready
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	PYO3_PYTHON=$(abspath $(QUICK)) cargo clippy --all-targets --all-features -- -D warnings
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	$(QUICK) -m ruff format --check
	$(QUICK) -m ruff check
	$(QUICK) -m mypy
	$(QUICK) -m mypy.stubtest --mypy-config-file pyproject.toml cloudhop._core

test-frameworks: .venv-frameworks/ready
	$(HEAVY) -m pytest -q tests/frameworks

test-install: .venv/ready
	$(QUICK) -m pytest -q tests/install

guarantee:
	cargo test --test rust -- --ignored --nocapture

bench: .venv-frameworks/ready .venv-peers/ready .venv-peers/no-avx512
	$(HEAVY) benches/peers.py .venv-peers
	$(HEAVY) benches/workloads/modules.py
	$(HEAVY) benches/time_to_height.py

bench-wide: .venv-frameworks/ready
	$(HEAVY) benches/wide.py

baselines: .venv-frameworks/ready
	$(HEAVY) benches/baselines.py runs/baselines --plot docs/baselines.svg

soak: .venv/ready
	$(QUICK) benches/soak.py

fuzz:
	cargo install --locked cargo-fuzz --root target/tools
	for seeds in snapshot:tests/fixtures/states map:python/cloudhop/maps network:tests/fixtures/networks; do \
	  name=$${seeds%:*}; mkdir -p fuzz/corpus/$$name; \
	  target/tools/bin/cargo-fuzz fuzz run --sanitizer none --debug-assertions $$name \
	    fuzz/corpus/$$name $${seeds#*:} -- -max_total_time=$(FUZZ_SECONDS) -max_len=4096 || exit; \
	done

.venv/ready: $(NATIVE)
	$(PYTHON) -m venv .venv
	$(QUICK) -m pip install -q 'pip>=25.1'
	$(QUICK) -m pip install -q --group test --editable .
	$(QUICK) -m pip install -q --upgrade --no-deps --target .venv/oldest gymnasium==1.2.2
	touch $@

.venv-frameworks/ready: $(NATIVE)
	$(PYTHON) -m venv .venv-frameworks
	$(HEAVY) -m pip install -q 'pip>=25.1'
	$(HEAVY) -m pip install -q --group frameworks --editable .
	touch $@

.venv-peers/ready: benches/install-peers
	benches/install-peers .venv-peers
	$(PYTHON) -m pip install -q --upgrade --no-deps --target .venv-peers/first-release git+file://$(CURDIR)@e0a0b63
	touch $@

.venv-peers/no-avx512: $(NATIVE) $(shell find python -name '*.py')
	CARGO_TARGET_DIR=target/no-avx512 RUSTFLAGS='--cfg disable_dispatch_avx512' \
	  $(PYTHON) -m pip install -q --upgrade --no-deps --target $@ .
	touch $@
