# Sourced from the top of the checkout. Makes and enters .venv, using $PYTHON or else python3.

python=${PYTHON:-python3}
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "seamjit needs Python 3.11 or later. Set PYTHON to the path of one." >&2
  exit 1
fi
[ -x .venv/bin/pip ] || "$python" -m venv .venv
export PATH="$PWD/.venv/bin:$PATH" PIP_DISABLE_PIP_VERSION_CHECK=1

# Prints the requirements at a path of keys in pyproject.toml, one to a line.
requirements() {
  python -c '
import functools, sys, tomllib
with open("pyproject.toml", "rb") as file:
    print(*functools.reduce(dict.get, sys.argv[1:], tomllib.load(file)), sep="\n")' "$@"
}

# Takes pip's `install` or `wheel`, and its arguments. The build tools stay in the environment, so
# later builds in $build_folder are incremental.
build_folder=build/venv
build_project() {
  pip install --quiet cmake ninja -r <(requirements build-system requires)
  echo "Building seamjit. The first build takes a few minutes." >&2
  pip "$@" --quiet --no-build-isolation --config-settings=build-dir="$build_folder"
}

# The same, with the C++ tests. One configuration, so that no script undoes another's build.
build_for_tests() {
  local doctest
  doctest=$(scripts/find-doctest)
  build_project "$@" --config-settings=cmake.define.SEAMJIT_TESTS=ON \
    --config-settings=cmake.define.DOCTEST_INCLUDE_DIR="$doctest"
}

install_project() { build_project install "$@"; }
install_for_tests() { build_for_tests install "$@"; }
