#!/bin/sh
# usage: parsers.sh FUZZER TARGET [LIBFUZZER_OPTION...]
# Fuzzes one target of parsers.lua. The input of a finding is saved beside FUZZER, which runs it again when given it.
set -eu
fuzzer=$(realpath "$1")
export LIMB_FUZZ_TARGET="$2"
shift 2
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/corpus"
length=100
if [ "$LIMB_FUZZ_TARGET" = source ]; then
  length=1000
  cat "$here"/../lua/*.lua "$here"/../lua/x64/*.lua | (cd "$work/corpus" && split -l 8)
fi
# The states live on from one input to the next, so leaks are looked for only at the end.
if ! "$fuzzer" -dict="$here/words.dict" -max_len=$length -timeout=20 -close_fd_mask=2 -print_funcs=0 -detect_leaks=0 \
  -artifact_prefix="$fuzzer-$LIMB_FUZZ_TARGET-" "$@" "$work/corpus" 2>"$work/log"; then
  grep -av '^#\|^INFO' "$work/log"
  exit 1
fi
echo "$LIMB_FUZZ_TARGET: $(sed -n 's/^Done \([0-9]*\) runs.*/\1/p' "$work/log") inputs"
