#!/usr/bin/env bats
# Every kind of memory is an object, on every allocator.

load helpers

# has_samples FILE KIND FUNCTION...
has_samples() {
    for function in "${@:3}"; do
        assert_json "$1" "[passing(\"$function\") | select(.kind == \"$2\") | .samples] | add >= 5"
    done
}

@test "each function of the malloc family" {
    profile heap "$PROGRAMS/object_kinds" heap
    has_samples heap.json heap by_calloc by_memalign by_aligned_alloc by_valloc by_reallocarray by_posix_memalign
}

@test "mappings that are trimmed, overlaid, moved, of files, System V's and libnuma's" {
    profile maps "$PROGRAMS/object_kinds" mappings
    has_samples maps.json mmap trimmed_mapping overlay moved_mapping by_libnuma
    has_samples maps.json file file_mapping
    has_samples maps.json shared segment
    assert_json maps.json '.run.attributed >= 0.95 * .run.addressed'
}

@test "globals, stacks and thread-local storage, PIE or not" {
    for program in object_kinds object_kinds-no-pie; do
        profile "$program" "$PROGRAMS/$program" statics
        assert_json "$program.json" 'object("^exported_table$"), object("^static_table$") | .kind == "global" and .samples >= 5'
        assert_json "$program.json" 'samples("main thread") >= 5, samples("stack_user") >= 5, samples("thread-local") >= 30'
    done
}

@test "a shared mapping is one object across processes, placed by its first toucher" {
    profile shared "$PROGRAMS/object_kinds" shared_with_child
    assert_json shared.json '[passing("shared_mapping")] | length == 1 and (.[0] | .kind == "shared" and .local >= 5 and .remote >= 5)'
    assert_json shared.json 'object("main thread") | .samples >= 20 and .remote == 0'
}

@test "memwatch.h names objects, reports pools, marks phases and pauses" {
    for program in object_kinds object_kinds-no-pie; do
        "$PROGRAMS/$program" annotated
        profile "$program" "$PROGRAMS/$program" annotated
        assert_json "$program.json" 'samples("^hot <table>") >= 5, samples("^warm-up table") >= 5, through("by_memalign") == 0'
        has_samples "$program.json" pool from_pool
        has_samples "$program.json" heap by_calloc
        report_json "$program" --phase work
        assert_json "$program.json" 'samples("^hot <table>") >= 5, samples("^warm-up table") == 0'
    done
}

@test "C++'s operators are counted once, and other allocators keep serving" {
    for allocator in libstdc++.so.6 libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
        # Debian's mimalloc aborts rather than throw.
        local arguments=(throw)
        [[ $allocator != *mimalloc* ]] || arguments=()
        profile "$allocator" LD_PRELOAD="$PRELOAD:$allocator" "$PROGRAMS/operators" "${arguments[@]}"
        has_samples "$allocator.json" heap form_single form_array form_nothrow form_aligned form_aligned_array
        assert_json "$allocator.json" '[passing("form_.*") | select(.kind == "heap") | .allocations] == [1, 1, 1, 1, 1]'
        LD_PRELOAD=$allocator "$PROGRAMS/harm_threads" edge_cases >plain
        record edges LD_PRELOAD="$PRELOAD:$allocator" "$PROGRAMS/harm_threads" edge_cases
        diff plain edges.log
    done
}

@test "a plugin loaded where another was has its own names" {
    profile twins "$PROGRAMS/harm_loader" reload_at_same_address
    for twin in one two; do
        assert_json twins.json "[passing(\"block_of_$twin\") | select(.samples >= 5) | .allocations] == [3]"
        assert_json twins.json "samples(\"^table_$twin\") >= 5"
    done
}

@test "Fortran's module arrays, common blocks and allocatable arrays" {
    profile fortran OMP_NUM_THREADS=4 OMP_WAIT_POLICY=passive MEMWATCH_RATE=5000 "$PROGRAMS/fortran_statics"
    assert_json fortran.json 'samples("pressure") >= 5, samples("state") >= 5, samples("fortran_statics.f90:16") >= 5'
}
