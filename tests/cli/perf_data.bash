# Makes perf.data files on a machine without memory-sampling hardware.
# shellcheck shell=bash

# perf_faults FILE [OPTION]... -- PROGRAM: every page fault, with its address.
perf_faults() {
    perf record -q -N -e page-faults:u -c 1 -d -o "$@"
}

# Gives the file's first event the type of a CPU's own, so that its faults pass for memory samples.
pass_for_hardware() {
    printf '\4' | dd of="$1" bs=1 seek="$(($(od -An -tu8 -j24 -N8 "$1")))" conv=notrunc status=none
}
