#!/usr/bin/env bash
# Installs calibrank into bare environments outside the checkout and runs the demo in each.
# The wheel is built from the sdist, which checks both. With --all, pip also installs the sdist and the git HEAD.
# PYTHON chooses the interpreter of those environments.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Sharing the target folder spares a second build of the dependencies.
export CARGO_TARGET_DIR=$checkout/target
# On Linux, zig links against an old glibc, so that the wheel runs wherever its tag says.
[ "$(uname)" = Linux ] && portable=(--zig --compatibility manylinux_2_28) || portable=()
maturin build --release --sdist --out "$scratch/dist" "${portable[@]}"

sources=("$scratch"/dist/*.whl)
if [ "${1:-}" = --all ]; then
    sources+=("$scratch"/dist/*.tar.gz "git+file://$checkout")
fi

unset PYO3_PYTHON
cd "$scratch"
for source in "${sources[@]}"; do
    "${PYTHON:-python3}" -m venv --clear bare
    bare/bin/pip install --quiet "$source"
    if bare/bin/pip list --format freeze | grep -Ei '^(pandas|polars|duckdb|scipy)=='; then
        echo "The default install should not need that." >&2
        exit 1
    fi
    bare/bin/calibrank demo --html report.html --json report.json --markdown report.md > summary.txt
    grep -q synthetic summary.txt
    grep -q '<svg' report.html
    printf 'gene,score\nGAPDH,1\nACTB,2\nX,3\n' | bare/bin/calibrank many - --sets housekeeping --output pairs.parquet > /dev/null
    echo "${source##*/}: $(bare/bin/calibrank --version) installs and runs"
done
