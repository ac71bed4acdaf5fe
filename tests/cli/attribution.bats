#!/usr/bin/env bats
# Samples go to the block that held their address at their time, and blocks to their call paths.

load helpers

# only_busy PROGRAM SCENARIO SIZE [long]
only_busy() {
    local run=$1-$2-$3
    profile "$run" MEMWATCH_RATE=4000 MEMWATCH_SOURCE="${SOURCE:-timer}" "$PROGRAMS/$1" "${@:2}"
    query "$run.json" '"'"$run"': busy \(through("busy_block")), idle \(through("idle_block")) of \(.run.addressed)"'
    assert_json "$run.json" 'through("busy_block") | . >= 20'
    assert_json "$run.json" 'through("idle_block") < 0.02 * through("busy_block")'
    assert_json "$run.json" 'through("busy_block") > 0.4 * .run.addressed'
}

@test "idle blocks that reuse or neighbour busy ones get no samples" {
    for bytes in 32 1000 70000 4000000; do
        only_busy attribution reuse "$bytes"
    done
}

@test "nor when another thread frees and reuses the busy ones" {
    for bytes in 32 1000 70000 4000000; do
        only_busy attribution cross_thread "$bytes"
    done
}

@test "nor when threads allocate too fast to date each block" {
    only_busy attribution reuse_in_two_threads 32
    only_busy attribution cross_thread_storm 32
}

@test "nor with the signal source" {
    SOURCE=signal only_busy attribution reuse 32 long
    SOURCE=signal only_busy attribution cross_thread 32 long
}

@test "a block keeps its site through realloc" {
    only_busy attribution grow 1000000
}

@test "pointer chasing is attributed to the nodes, optimised or not" {
    for program in attribution attribution-O0; do
        only_busy "$program" chase_pointers $((1 << 25))
        only_busy "$program" chase_indexes $((1 << 26))
    done
}

@test "the wait for a large structure is not put down to the small ones used beside it" {
    for scenario in $("$PROGRAMS/structures"); do
        profile "$scenario" MEMWATCH_RATE=4000 "$PROGRAMS/structures" "$scenario" 0.1
        assert_json "$scenario.json" 'through("bulk") > 0.5 * .run.samples'
    done
}

@test "paths through frames of every shape are told apart and counted" {
    profile paths "$PROGRAMS/call_paths" shapes
    local count=11
    for caller in eleven_plain twelve_variable thirteen_variable fourteen_realigned fifteen_large sixteen_large; do
        assert_json paths.json "[passing(\"$caller\") | select(.kind == \"heap\") | .allocations] == [$((count++))]"
    done
}

@test "paths that end at one stack depth are never taken for each other" {
    profile like "$PROGRAMS/call_paths" like_depths
    assert_json like.json '[passing("like_depths") | select(.kind == "heap") | .allocations] | length == 81 and add == 200000'
    assert_json like.json 'passing("like_depths") | select(.kind == "heap")
        | .bytes == .allocations * ([.stack[].function | capture("hop_(?<n>.)").n] | add | tonumber)'
}

@test "past the ration of paths, every allocation still counts, and known and large ones keep their frames" {
    profile rationed "$PROGRAMS/call_paths" too_many
    assert_json rationed.json '[passing("descend") | select(.kind == "heap") | .allocations] | add == 2 * 65536 + 3'
    assert_json rationed.json '[passing("known_before") | select(.kind == "heap") | .allocations] == [2]'
    assert_json rationed.json '[passing("large_after") | select(.kind == "heap") | .bytes] == [100000]'
    assert_json rationed.json '.run.notes | tojson | test("keep 10 frames")'
}

@test "threads that find the same new paths at once lose no allocation" {
    profile racing "$PROGRAMS/call_paths" racing_threads
    assert_json racing.json '[passing("every_route") | select(.kind == "heap") | .allocations] | add == 8 * 4096'
}

@test "ten million allocations are all counted, in a small recording" {
    profile many "$PROGRAMS/call_paths" ten_million
    assert_json many.json '[passing("ten_million") | .allocations] == [10000000]'
    assert_json many.json '[.objects[] | select(.kind == "heap" and .allocations > 0)] | length == 1'
    (($(find many -type f -exec cat {} + | wc -c) < 100000))
}
