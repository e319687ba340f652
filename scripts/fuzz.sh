#!/usr/bin/env bash
# Fuzzes with libFuzzer, ASan and UBSan: scripts/fuzz.sh [SECONDS [AREA...]]. The tests' own inputs are the seeds.
# Finds go to build-fuzz/finds. Once one is mended, copy it to tests/fuzz/finds.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh
install_packages clang libclang-rt-dev
seconds=${1:-600}
areas=("${@:2}")
((${#areas[@]})) || areas=(values selectors scenarios traces recordings)

[[ -d build-fuzz ]] || CC=clang CXX=clang++ meson setup build-fuzz -Dfuzzers=true -Db_sanitize=address,undefined \
    -Db_lto=false -Db_lundef=false -Doptimization=1 -Ddebug=true -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
meson compile -C build-fuzz fuzz_value fuzz_selector fuzz_bundle

spy_on() {
    (cd tests && PODSIM=fuzz/spy.py PODSIM_SPIED=$PWD/../build/podsim python3 -B -m unittest "${@/#/program.test_}")
}

for area in "${areas[@]}"; do
    export PODSIM_TEST_BUNDLES=$PWD/build-fuzz/corpus/$area
    if [[ ! -d $PODSIM_TEST_BUNDLES ]]; then
        mkdir -p "$PODSIM_TEST_BUNDLES" build-fuzz/finds
        case $area in
        values | selectors) while read -r value; do printf %s "$value" >"$(mktemp -p "$PODSIM_TEST_BUNDLES")"; done <"tests/fuzz/$area.txt" ;;
        scenarios) scripts/test.sh --suite unit --no-suite slow ;;
        traces) spy_on public_traces mappings cuts shaping ;;
        recordings) spy_on recordings ;;
        esac
    fi
    target=bundle length=16384
    [[ $area != values ]] || target=value length=200
    [[ $area != selectors ]] || target=selector length=1000
    # Input within the limits may well be slow or large, so only crashes count.
    "build-fuzz/tests/fuzz_$target" "$PODSIM_TEST_BUNDLES" -max_total_time="$seconds" -max_len="$length" -fork=1 \
        -ignore_crashes=1 -timeout=10 -artifact_prefix="build-fuzz/finds/$target-" </dev/null || true
done
! compgen -G 'build-fuzz/finds/*-crash-*'
