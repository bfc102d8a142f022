# A thin front for CMake and the scripts. scripts/with-env installs what each needs.
CMAKE_ARGS ?=
# Clusters often set $DATA for their own ends, so only `make demo DATA=folder` counts.
DATA =
export DATA

PREFIX = $(HOME)/.local
CHANNEL = build/channel
TORCH = torch

.PHONY: build install package bundle demo test test-python test-pip lint docs cuda emulated sanitize

# $(call compile,ENVIRONMENT,PRESET[,TARGET])
compile = scripts/with-env $(1) cmake --preset $(2) --log-level=WARNING $(CMAKE_ARGS) && \
	scripts/with-env $(1) cmake --build build/$(2) $(if $(3),--target $(3)) \
	--parallel $$(nproc)

build:
	@$(call compile,cpu,cpu,magnet)

install:
	@$(call compile,cpu,cpu,magnet magnet_api)
	scripts/with-env cpu cmake --install build/cpu --prefix "$(PREFIX)"

# npm must see the user's own settings, such as a mirror.
package:
	scripts/with-env package rattler-build build --recipe packaging/conda/recipe.yaml \
		--channel conda-forge --env-isolation none --output-dir "$(CHANNEL)"

bundle:
	@python3 scripts/bundle.py build/magnet-offline.tar.xz

demo: build
	@scripts/demo "$$DATA"

test: emulated
	@$(call compile,cpu,cpu)
	scripts/with-env cpu ctest --test-dir build/cpu --verbose --parallel $$(nproc)
	scripts/e2e-tests

# The Python package, on the libraries of the CPU build.
test-python: build
	scripts/python-tests

# The same tests after a real `pip install`, which compiles everything again.
test-pip:
	scripts/pip-tests $(TORCH)

lint:
	scripts/lint

# The site's source mirrors the repository, so that one relative link works in both.
docs:
	@mkdir -p build/manual-source/benchmarks/peer
	@ln -sfn "$(CURDIR)/README.md" "$(CURDIR)/CONTRIBUTING.md" "$(CURDIR)/docs" build/manual-source/
	@ln -sfn "$(CURDIR)/benchmarks/peer/README.md" build/manual-source/benchmarks/peer/
	NO_MKDOCS_2_WARNING=1 scripts/with-env docs mkdocs build

cuda:
	@$(call compile,cuda,cuda,magnet)

# The CPU build's own libraries, linked against a GPU that is emulated. For tests only.
emulated:
	@$(call compile,cpu,cpu,emulated)
	@ln -sfn cpu/emulated build/emulated

# Open MPI does not run under AddressSanitizer, so the tests with several ranks stay out. So do
# those on a large data set, which take minutes there and reach no other reader.
sanitize:
	@$(call compile,cpu,sanitize)
	scripts/with-env cpu ctest --test-dir build/sanitize --verbose --parallel $$(nproc)
	MAGNET_BUILD=build/sanitize scripts/with-env dev pytest tests/e2e/test_graph.py \
		tests/e2e/test_preprocess*.py -k "not (ranks or killed or h5py)"
