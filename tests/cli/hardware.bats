#!/usr/bin/env bats
# The pebs and ibs sources, from open to report, against the stand-in for the kernel in tests/standin.

load helpers
load ../standin/machines

NOTES='[.run.notes[].text] | join(" ")'

# assert_levels SOURCE [STORES [HITM]]: the known answer of workload.c's `levels`.
assert_levels() {
    local stores=${2:-100} hitm=${3:-60}
    play out levels
    assert_json out.json ".run | .source == \"$1\" and .samples == 960 + $stores and .attributed == .samples"
    assert_json out.json '.run | .lost == 0 and .complete'
    assert_json out.json ".run.levels | .l1 == 400 + $stores and .local_dram == 300 and .remote_dram == 200
        and .hitm_remote == $hitm and .remote_cache == 60 - $hitm and .unknown == 0"
    assert_json out.json 'object("make_slow") | .samples == 200 and .levels.remote_dram == 200'
    assert_json out.json 'object("make_slow") | .latency.p50 == 400 and .latency.p99 == 900 and .tlb_misses == 40'
    assert_json out.json "object(\"make_contended\") | .samples == 60 and .hitm == $hitm"
    assert_json out.json '.objects[0].name | test("make_slow")'
}

assert_falls_back() {
    play out levels
    assert_json out.json '.run.source | . == "timer" or . == "signal"'
    assert_contains "$(query out.json "$NOTES")" "$1"
}

@test "Nehalem, which has no store event" {
    machine nehalem
    assert_levels pebs 0
}

@test "Haswell" {
    machine haswell
    assert_levels pebs
}

@test "Skylake" {
    machine skylake
    assert_levels pebs
}

@test "Sapphire Rapids, whose loads need a living auxiliary leader" {
    machine sapphire_rapids
    assert_levels pebs
}

@test "Alder Lake, on both kinds of core" {
    machine alderlake_hybrid
    assert_levels pebs
}

@test "Granite Rapids" {
    machine granite_rapids
    assert_levels pebs
}

@test "Zen 3 with swfilt" {
    machine zen3 swfilt
    assert_levels ibs 100 0
}

@test "Zen 3 without swfilt, with privilege" {
    PARANOID=1 machine zen3
    assert_levels ibs 100 0
}

@test "Zen 4 with swfilt" {
    machine zen4 swfilt
    assert_levels ibs
}

@test "Zen 4 without swfilt, with privilege" {
    PARANOID=1 machine zen4
    assert_levels ibs
}

@test "IBS that cannot be had says why" {
    machine zen4
    assert_falls_back "perf_event_paranoid=1"
    rm -r out
    PARANOID=1 machine zen3 per-cpu-only
    assert_falls_back "Linux 6.2"
}

@test "a broken guest falls back under auto, and the report says so" {
    for fault in "no-addresses:no addresses" "silent:no samples" "no-threshold-register:cannot be sampled" \
        "no-pebs:cannot be sampled"; do
        rm -rf out
        machine icelake "${fault%%:*}"
        assert_falls_back "${fault#*:}"
    done
}

@test "a named source is not swapped for another" {
    machine icelake no-addresses
    play out levels MEMWATCH_SOURCE=pebs
    assert_json out.json '.run | .source == "none" and .samples == 0'
    assert_contains "$(cat out.log.err)" "no addresses"
}

@test "refused perf events leave the signal source and the remedy" {
    PARANOID=3 machine skylake
    assert_falls_back "perf_event_paranoid"
    assert_json out.json '.run.source == "signal"'
}

@test "an instruction reported one late is still named" {
    machine skylake skid
    assert_levels pebs
    assert_json out.json 'object("make_slow").access_lines[0].function == "the_access"'
}

@test "counters scale samples to totals, whichever way the kernel counts node-loads" {
    for name in sandybridge skylake; do
        machine $name
        play $name levels
        assert_json $name.json 'object("make_slow").estimated | .remote_dram == 8000000 and .accesses == null'
        assert_json $name.json 'object("make_near").estimated | .local_dram == 3000000 and .remote_dram == 0'
    done
}

@test "the IBS period is rounded as the hardware needs, and scales samples" {
    machine zen4 swfilt
    play out levels MEMWATCH_PERIOD=1001
    assert_json out.json 'object("make_slow").estimated.remote_dram == 200 * 992'
}

@test "records that wrap round the ring arrive whole, with collisions and pauses counted" {
    for name in haswell sapphire_rapids; do
        machine $name
        play $name wrap
        assert_json $name.json 'object("make_slow") | .samples == 7000 and .levels.remote_dram == 7000'
        assert_json $name.json '.run | .lost == 7 and .throttled == 1'
    done
}

@test "what overflows the ring is counted as lost" {
    machine skylake
    play out loss
    assert_json out.json '.run | .lost > 5000 and .samples + .lost == 10001 and .attributed == .samples'
}

@test "a late batch of 1,000 samples never goes to the block that took the address" {
    machine icelake
    for size in small medium large; do
        play $size late-$size MEMWATCH_BATCH=1
        assert_json $size.json '.run | .samples == 1200 and .lost == 0'
        assert_json $size.json 'object("make_new") | .samples == 200 and .levels.remote_dram == 0'
    done
}

@test "a sample never goes to a block that was born between the access and its interrupt" {
    machine icelake
    for batch in 0 1; do
        play out$batch churn MEMWATCH_BATCH=$batch
        assert_json out$batch.json '.run.samples > 150 and samples("make_new") == 0'
    done
}

@test "batching is dropped where samples could not be dated or held" {
    machine icelake unstable-clock
    play clock late-small MEMWATCH_BATCH=1
    assert_contains "$(query clock.json "$NOTES")" "cannot date"
    machine icelake
    play ring late-small MEMWATCH_BATCH=1 MW_STANDIN_LOCK_PAGES=30
    assert_contains "$(query ring.json "$NOTES")" "ulimit -l"
    for report in clock.json ring.json; do
        assert_json $report 'samples("make_old") == 1000 and samples("make_new") == 200'
    done
}

@test "512 threads are all sampled within an ordinary user's locked memory, or else counted" {
    ulimit -S -l 8192 || skip "the limit on locked memory is below 8 MiB"
    machine skylake
    pages=$(((8192 + $(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN)) / 4))
    ((EUID)) || unprivileged=(setpriv --bounding-set -ipc_lock)
    play all crowd MW_STANDIN_LOCK_PAGES=$pages "${unprivileged[@]}"
    assert_json all.json '.run.threads_missed == 0 and samples("make_slow") == 511'
    play some crowd MW_STANDIN_LOCK_PAGES=500
    assert_json some.json '.run.threads_missed > 0 and .run.threads_missed + samples("make_slow") == 511'
}

@test "a forked child is sampled, and only batching keeps descriptors" {
    machine sapphire_rapids
    play plain family
    [[ $(xargs <plain.log) == "0 0" ]]
    play batched family MEMWATCH_BATCH=1
    [[ $(xargs <batched.log) == "2 2" ]]
    for report in plain.json batched.json; do
        assert_json $report '.run.processes == 2 and samples("make_slow") == 80'
    done
}

@test "a vendor event samples only what it counts, and its period scales it" {
    machine skylake
    play out levels 'MEMWATCH_EVENT= CPU/Event=0xD3, umask=0x02,period=1000/pp '
    assert_json out.json '.run | .source == "pebs" and .samples == 200'
    assert_json out.json 'object("make_slow").estimated.accesses == 200000'
}

@test "an offcore event, which gives no address, says so" {
    machine skylake
    play out levels MEMWATCH_EVENT=cpu/event=0xb7,umask=0x1,offcore_rsp=0x3fb8000001/
    assert_json out.json '.run | .source == "pebs" and .samples == 200 and .addressed == 0'
    assert_contains "$(query out.json "$NOTES")" "name no object"
}

@test "a vendor event that cannot be used is named, and nothing else is sampled in its place" {
    machine skylake
    while IFS='|' read -r event message; do
        rm -rf out
        play out levels MEMWATCH_QUIET=1 "MEMWATCH_EVENT=$event" </dev/null
        assert_json out.json '.run.source == "none"'
        assert_contains "$(cat out.log.err)" "$message"
    done <<'END'
uncore_imc_0/event=0x04,umask=0x03/|cannot name a thread or an instruction
cpu/event=0x1ff/|event=0x1ff is too large
cpu/evnet=1/|no event or term 'evnet'
cpu/event=0xd3|expected ',' or '/' at character 15
cpu/event=0xd3/k|only user code
ibs_op//|no PMU named ibs_op
{cpu/mem-loads/}|without braces
cpu/event=0xb7,umask=1,config1=1/pp|the kernel refused
END
}
