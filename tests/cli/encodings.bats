#!/usr/bin/env bats
# The events that the preload opens, against two encoders that share nothing with it.

load helpers
load ../standin/machines

# opened [VARIABLE=VALUE]...: prints the stand-in's line for each event that was mapped.
opened() {
    record "$(mktemp -d run.XXXXXX)/out" "$@" true
    cat run.*/out.log.err
    rm -r run.*
}

# assert_as_libpfm OPENED PMU EVENT
assert_as_libpfm() {
    local expected
    expected=$(LIBPFM_FORCE_PMU=$2 "$STANDIN/pfm_encode" "$3")
    assert_contains "$1" "type=4 $expected config2=0x0 precise=2"
}

perf_encoding() {
    SYSFS_PATH=$MW_STANDIN_ROOT/sys perf stat -vv -e "$1" true 2>&1 | awk '
        /^perf_event_attr/ && seen++ { exit }
        $1 == "type"                 { type = $2 }
        $1 == "config"               { config[0] = $2 }
        /^ *{.*config1 }/            { config[1] = $NF }
        /^ *{.*config2 }/            { config[2] = $NF }
        END {
            for (i = 0; i < 3; i++) if (!config[i]) config[i] = "0x0"
            printf "type=%s config=%s config1=%s config2=%s ", type, config[0], config[1], config[2]
        }'
}

# libpfm4 4.13 adds the load mask to Sapphire Rapids' STORE_SAMPLE, against Intel's list; perf checks that one.
@test "default events agree with libpfm4 for each generation that it knows" {
    while read -r name pmu loads stores; do
        machine "$name"
        events=$(opened </dev/null)
        assert_as_libpfm "$events" "$pmu" "$loads:ldlat=30"
        [[ -z $stores ]] || assert_as_libpfm "$events" "$pmu" "$stores"
    done <<'END'
nehalem nhm MEM_INST_RETIRED:LATENCY_ABOVE_THRESHOLD
westmere wsm MEM_INST_RETIRED:LATENCY_ABOVE_THRESHOLD
sandybridge snb_ep MEM_TRANS_RETIRED:LATENCY_ABOVE_THRESHOLD MEM_TRANS_RETIRED:PRECISE_STORE
ivybridge ivb_ep MEM_TRANS_RETIRED:LATENCY_ABOVE_THRESHOLD MEM_TRANS_RETIRED:PRECISE_STORE
haswell hsw_ep MEM_TRANS_RETIRED:LOAD_LATENCY MEM_UOPS_RETIRED:ALL_STORES
broadwell bdw_ep MEM_TRANS_RETIRED:LOAD_LATENCY MEM_UOPS_RETIRED:ALL_STORES
skylake skx MEM_TRANS_RETIRED:LOAD_LATENCY MEM_INST_RETIRED:ALL_STORES
icelake icx MEM_TRANS_RETIRED:LOAD_LATENCY MEM_INST_RETIRED:ALL_STORES
sapphire_rapids spr MEM_TRANS_RETIRED:LOAD_LATENCY
END
}

@test "vendor events and the latency threshold agree with libpfm4" {
    machine skylake
    assert_as_libpfm "$(opened MEMWATCH_LATENCY=250)" skx MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=250
    assert_as_libpfm "$(opened MEMWATCH_EVENT=r02d3:pp)" skx MEM_LOAD_L3_MISS_RETIRED:REMOTE_DRAM
    machine sapphire_rapids
    assert_as_libpfm "$(opened MEMWATCH_EVENT=cpu/event=0x2a,umask=1,offcore_rsp=0x730000001/)" \
        spr OCR:DEMAND_DATA_RD_REMOTE_DRAM
}

# perf 6.1 ORs a threshold into the listed one of 3, so those given here end in two one bits.
@test "default and vendor events agree with perf over the same sysfs" {
    perf version || skip "perf is not installed"
    while read -r name kind event; do
        machine "$name" swfilt
        [[ $kind == vendor ]] && setting=MEMWATCH_EVENT=$event || setting=MEMWATCH_LATENCY=3
        assert_contains "$(opened "$setting" </dev/null)" "$(perf_encoding "$event" </dev/null)"
    done <<'END'
sapphire_rapids default cpu/mem-loads-aux/
sapphire_rapids default cpu/mem-stores/
granite_rapids default cpu/mem-loads/
granite_rapids default cpu/mem-stores/
alderlake_hybrid default cpu_core/mem-loads/
alderlake_hybrid default cpu_core/mem-loads-aux/
alderlake_hybrid default cpu_core/mem-stores/
alderlake_hybrid default cpu_atom/mem-loads/
alderlake_hybrid default cpu_atom/mem-stores/
zen3 default ibs_op/cnt_ctl=1,swfilt=1/
zen4 default ibs_op/cnt_ctl=1,swfilt=1/
zen4 vendor ibs_op/cnt_ctl,l3missonly=1,swfilt/
granite_rapids vendor cpu/event=0xd3,umask=0x1202,cmask=2,inv,config2=5/
skylake vendor cpu/mem-loads,ldlat=203,period=499/pp
skylake vendor cpu/config=0x1b7,config1=0x3fb8000001/
END
}
