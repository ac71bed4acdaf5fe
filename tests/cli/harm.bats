#!/usr/bin/env bats
# The host behaves as it does unwatched, and the recording stays true.

load helpers

# alike PROGRAM SCENARIO [ARGUMENT]...: same output and status with the preload as without. Leaves SCENARIO.json.
alike() {
    local plain=0 watched=0
    limited 60 "$2.plain" "$PROGRAMS/$1" "${@:2}" || plain=$?
    ((plain != 70 && plain != 137)) || fail "$2 fails unwatched: $(cat "$2.plain.err")"
    RECORD_SECONDS=60 record "$2" MEMWATCH_QUIET=1 MEMWATCH_SOURCE="$SOURCE" "$PROGRAMS/$1" "${@:2}" 2>/dev/null || watched=$?
    ((plain == watched)) || fail "$2: status $watched with $SOURCE, $plain unwatched: $(cat "$2.log.err")"
    diff "$2.plain" "$2.log"
    report_json "$2"
}

all_alike() {
    for scenario in $("$PROGRAMS/$1"); do
        alike "$1" "$scenario"
    done
}

# A busy machine may hold a thread back at most of the ticks that drive the signal source.
sampled() {
    for function in "${@:2}"; do
        assert_json "$1.json" "through(\"$function\") >= 1"
    done
}

check_loader() {
    all_alike harm_loader
    sampled early_constructor early_block
    sampled private_cxx_plugin plugin_unwind
}

check_threads() {
    all_alike harm_threads
    sampled old_symbol_version busy
    sampled main_exits_first busy
    sampled threads_of_libc c11_busy notified
    assert_json raw_clone.json '.run.threads_missed == 1'
    assert_json thread_churn.json '.run.threads == 501 and .run.threads_missed == 0'
    assert_json many_live_threads.json '.run.threads == 101 and .run.threads_missed == 0'
    (($(find thread_churn -type f | wc -l) <= 4))
    for scenario in main_exits_first exit_amid_allocations cancellation late_destructors bare_exit; do
        assert_json "$scenario.json" '.run.complete'
    done
}

check_processes() {
    all_alike harm_process
    for scenario in forks fork_without_handlers spawns execs daemonizes drops_privileges; do
        sampled "$scenario" work_before work_after work_in_child
        assert_json "$scenario.json" '.run.complete and (.run.runs | length == 1)'
    done
    for scenario in new_user_namespace changes_root closes_descriptors credentials_with_threads; do
        sampled "$scenario" work_before work_after
    done
    sampled aborts work_before
    sampled sudden_exit work_before
    assert_json aborts.json '.run.complete == false'
    assert_json sandboxes_itself.json '.run.complete == false, (.run.notes | tojson | test("seccomp"))'
    assert_json exec_without_environment.json '.run.notes | tojson | test("without LD_PRELOAD")'
    assert_json no_descriptor_free.json 'through("work_after") >= 2 or .run.threads_missed == 1 or .run.complete == false'
}

@test "loading and unwinding, with the timer source" {
    SOURCE=timer check_loader
    SOURCE=timer alike harm_threads smallest_stack 1200
}

@test "loading and unwinding, with the signal source" {
    SOURCE=signal check_loader
}

@test "threads and the allocator's contract, with the timer source" {
    SOURCE=timer check_threads
}

@test "threads and the allocator's contract, with the signal source" {
    SOURCE=signal check_threads
}

@test "processes, signals and descriptors, with the timer source" {
    SOURCE=timer check_processes
}

@test "processes, signals and descriptors, with the signal source" {
    SOURCE=signal check_processes
}

@test "another preloaded library sees the same calls, before us or after" {
    local counter=$PROGRAMS/plugins/libcounter.so command
    for command in "harm_loader code_without_tables" "harm_threads thread_churn"; do
        limited 60 plain env LD_PRELOAD="$counter" "$PROGRAMS/${command% *}" "${command#* }"
        for order in "$PRELOAD:$counter" "$counter:$PRELOAD"; do
            limited 60 watched env LD_PRELOAD="$order" "$PROGRAMS/${command% *}" "${command#* }"
            diff plain watched
        done
    done
}

@test "the library can be opened and closed like a plugin" {
    limited 60 opened /usr/bin/python3 -c 'import _ctypes, sys; _ctypes.dlclose(_ctypes.dlopen(sys.argv[1])); print("ran")' "$PRELOAD"
    [[ $(cat opened) == ran ]]
}

@test "a program's own libunwind does not keep it from starting" {
    echo 'int main(void) { return 0; }' >main.c
    cc main.c -Wl,--no-as-needed -lunwind -o unwinds
    record unwinds.run ./unwinds
    report_json unwinds.run
    assert_json unwinds.run.json .run.complete
}
