#!/usr/bin/env bash
# Checks the format of the code, and runs the linters. Build first.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh
install_packages clang-format clang-tidy shellcheck flake8 mypy git

git ls-files -z '*.c' '*.cpp' '*.h' | xargs -0 clang-format --dry-run --Werror
scripts/check_includes.py
scripts/update_generated.py --check
git ls-files -z '*.sh' '*.bash' '*.sbatch' .ci/run | xargs -0 shellcheck --external-sources
git ls-files -z '*.py' | xargs -0 flake8 --max-line-length 120
# bench/throughput.py imports the control plane from tests/conformance.
git ls-files -z '*.py' ':!tests' | MYPYPATH=tests xargs -0 -r mypy --strict --cache-dir build/mypy
# The build's flags are GCC's.
git ls-files -z '*.c' '*.cpp' | xargs -0 -n 8 -P "$(nproc)" clang-tidy -p build --quiet \
    --extra-arg=-Wno-ignored-optimization-argument --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-fno-caret-diagnostics
