# Each target first installs what Debian 12 lacks for it, and says so.

.PHONY: build demo python test test-install lint package wheel
.NOTPARALLEL:

# The interpreter that the wheel is for.
PYTHON = python3
venv_python = $(CURDIR)/build/venv/bin/python

build:
	@tools/setup.sh build
	cmake --preset release --log-level=WARNING
	cmake --build --preset release

demo:
	@tools/setup.sh build
	cmake --preset release --log-level=WARNING
	cmake --build --preset release --target TallyCli
	@tools/demo.sh

# Everything, with the Python package. Configuring needs nanobind and MPI.
python:
	@tools/setup.sh test
	cmake --preset release --log-level=WARNING \
	  -DTALLY_PYTHON=ON -DPython_EXECUTABLE="$(venv_python)"
	cmake --build --preset release

test: python
	"$(venv_python)" tools/run_tests.py build

test-install: python
	TALLY_TEST_GIT_INSTALL=1 "$(venv_python)" -m pytest --verbose test/wheel

# clang-tidy reads the generated and precompiled headers.
lint: python
	@tools/setup.sh lint
	tools/lint.sh

package: build
	cpack --config build/CPackConfig.cmake

wheel: build
	@tools/setup.sh wheel
	tools/wheel.sh "$(PYTHON)" build/wheel
