#!/usr/bin/env bats
# Placement predicted on this machine, against what a four-node kernel does with the same programs.

load guest

# each_case COMMAND...: runs COMMAND NAME PROGRAM [ARGUMENT]... for each program that leaves pinning to us.
each_case() {
    local name
    for name in openmp pool phases huge_pages recycled read policies; do
        "$@" "$name" "$PROGRAMS/place_$name"
    done
    "$@" numactl numactl --interleave=all "$PROGRAMS/known_answers" parallel
    "$@" xz xz -T4 -3 --block-size=256KiB -c text
    HOST_RUNS=8 "$@" sort env LC_ALL=C sort --parallel=4 -k2,2n -k1,1 text text text -o /dev/null
    "$@" zstd zstd -T4 -9 -B512KiB -c text
}

# record_as SIDE NAME PROGRAM [ARGUMENT]...
record_as() {
    # Long enough here that filling the data, which is local, counts for as little as in the guest.
    local milliseconds=400 runs=${HOST_RUNS:-1}
    [[ $1 == host ]] || milliseconds=150 runs=1
    while ((runs--)); do
        record "$1-$2" MEMWATCH_RATE=6000 MILLISECONDS="$milliseconds" "${@:3}"
    done
}

cases() {
    huge_pages "$(<huge-pages)"
    each_case pinned record_as guest
    record_as guest pinned "$PROGRAMS/place_pinned"
}

setup_file() {
    cd "$GUEST" || return
    sed 's/.*\[\(.*\)\].*/\1/' /sys/kernel/mm/transparent_hugepage/enabled >huge-pages || echo never >huge-pages
    awk 'BEGIN { srand(1); for (i = 0; i < 200000; i++) print int(rand() * rand() * 1e6), i % 97 }' >text
    in_guest cases each_case record_as
    each_case record_as host
    (($(nproc) == 1)) || record_as host pinned "$PROGRAMS/place_pinned"
}

setup() {
    enter_test_folder
    need_page_faults
}

# agree NAME OBJECTS [RECORDING]: at least that many objects have a fiftieth of the samples on both sides,
# and the recording's prediction (by default, the host's) is within 5 points of the measurement for each.
agree() {
    local measure=even_remote_percent
    [[ ${3:-host} == host ]] || measure=remote_percent
    memwatch report "$GUEST/guest-$1" -o measured.json
    memwatch report "$GUEST/${3:-host}-$1" --nodes 4 --run all -o predicted.json
    assert_json measured.json '.run | .placement == "measured" and .complete'
    # shellcheck disable=SC2016
    query measured.json 'def major: .run.samples as $all | .objects[] | select(.samples >= $all / 50);
        [major as $measured | $predicted[0] | major | select(.id == $measured.id and .kind != "stack")
         | { name, predicted: '"${PREDICTED:-remote_percent}"', measured: ($measured | '"$measure"') }] | { objects: . }' \
        --slurpfile predicted predicted.json >pairs.json
    query pairs.json '.objects[] | "# \(.name): predicted \(.predicted | round)%, measured \(.measured | round)%"' >&3
    assert_json pairs.json "(.objects | length >= $2), (.objects[] | .predicted - .measured | fabs <= 5)"
}

@test "an OpenMP team" {
    agree openmp 2
}

@test "a thread pool" {
    agree pool 2
}

@test "threads made anew in each phase" {
    agree phases 2
}

@test "threads that pin themselves" {
    (($(nproc) > 1)) || skip "needs two CPUs"
    agree pinned 2
}

@test "huge pages" {
    agree huge_pages 2
}

@test "memory recycled by the allocator" {
    agree recycled 2
}

@test "buffers filled by read or MAP_POPULATE" {
    agree read 3
}

@test "policies set through libnuma and mbind" {
    agree policies 3
}

@test "a policy inherited from numactl" {
    agree numactl 1
}

@test "xz" {
    agree xz 2
}

# Its main thread does more than a quarter of the work, so both sides need the same weights.
@test "sort" {
    PREDICTED=even_remote_percent agree sort 2
}

# Its workers take jobs as they come free, so two runs differ by more than 5 points: one run is read both ways.
@test "zstd" {
    agree zstd 2 guest
}
