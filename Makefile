# Each target first installs what Debian 12 lacks for it, and says so.

.PHONY: build demo test lint package
.NOTPARALLEL:

build:
	@tools/setup.sh build
	cmake --preset release --log-level=WARNING
	cmake --build --preset release

demo:
	@tools/setup.sh build
	cmake --preset release --log-level=WARNING
	cmake --build --preset release --target TallyCli
	@tools/demo.sh

test: build
	@tools/setup.sh test
	build/venv/bin/python tools/run_tests.py build

# clang-tidy reads the generated and precompiled headers.
lint: build
	@tools/setup.sh lint
	tools/lint.sh

package: build
	cpack --config build/CPackConfig.cmake
