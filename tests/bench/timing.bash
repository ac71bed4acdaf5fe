# What the overhead benchmarks share. They run in a scratch folder, with the contenders taking turns.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
# shellcheck source=../cli/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
WATCHED=(env LD_PRELOAD="$PRELOAD" MEMWATCH_OUT="$scratch/run" MEMWATCH_QUIET=1)

# spread FILE EXPRESSION [FORMAT]: the median of an awk expression over the file's lines, then its quartiles.
spread() {
    awk "{ print $2 }" "$1" | sort -g | awk -v format="${3:-%.1f}" '{ value[NR] = $1 } END {
        quarter = int((NR + 3) / 4)
        printf format " (" format " to " format ")", (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2,
            value[quarter], value[NR + 1 - quarter] }'
}
