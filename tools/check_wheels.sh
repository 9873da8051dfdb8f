#!/usr/bin/env bash
# Lists the wheels that a 64-bit Arm computer gets for the on-board install, and fails if a library has none.
# Usage: PYTHON=python3.10 check_wheels.sh [GLIBC [REQUIREMENT...]]. Ubuntu 22.04 has glibc 2.35, and 20.04 has 2.31.
set -euo pipefail
cd "$(dirname "$0")/.."

glibc=${1:-2.35}
# pip takes only the very tags that it is given, so every older one is listed too.
platforms=(--platform manylinux2014_aarch64)
for minor in $(seq 17 "${glibc#2.}"); do
  platforms+=(--platform "manylinux_2_${minor}_aarch64")
done

wheels=$(mktemp --directory)
trap 'rm -r "$wheels"' EXIT
"${PYTHON:-python3.10}" -m pip download --quiet --dest "$wheels" --only-binary :all: "${platforms[@]}" '.[px4]' "${@:2}"
ls "$wheels"
