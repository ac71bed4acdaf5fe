# Machines for the stand-in: each is a sysfs tree, traits for machine.c, and the data_src values that its
# kernel gives an L1 hit, local DRAM, remote DRAM, a modified line in another node, and a store.
# shellcheck shell=bash disable=SC2034

STANDIN=$BUILD/tests/standin

# put PMU FILE=CONTENT...
put() {
    local folder=$MW_STANDIN_ROOT/sys/bus/event_source/devices/$1 entry
    mkdir -p "$folder"/{format,events,caps}
    for entry in "${@:2}"; do
        echo "${entry#*=}" >"$folder/${entry%%=*}"
    done
}

# core_pmu PMU TYPE NAME LOADS [STORES]
core_pmu() {
    put "$1" "type=$2" "caps/pmu_name=$3" "events/mem-loads=$4,ldlat=3" ${5:+"events/mem-stores=$5"} \
        format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 format/inv=config:23 \
        format/cmask=config:24-31 format/ldlat=config1:0-15 format/offcore_rsp=config1:0-63
}

intel_machine() {
    local loads=event=0xcd,umask=0x1 old_stores=event=0xd0,umask=0x82 new_stores=event=0xcd,umask=0x2
    local aux=events/mem-loads-aux=event=0x03,umask=0x82
    SOURCES=(0x10268100142 0x11a68201042 0x13a68100042 0x13668800042 0x1e05080144)
    put uncore_imc_0 type=14 cpumask=0 format/event=config:0-7 format/umask=config:8-15
    case $1 in
    nehalem | westmere)
        core_pmu cpu 4 "$1" event=0x0b,umask=0x10
        traits+=(precise-2 node-loads-all)
        SOURCES=(0x205100142 0x1a05501042 0x2605202042 0x2605808042 0)
        ;;
    sandybridge | ivybridge)
        core_pmu cpu 4 "$1" $loads $new_stores
        traits+=(precise-2 node-loads-all)
        SOURCES=(0x10268100142 0x11a68501042 0x12668202042 0x12668808042 0x48080144)
        ;;
    haswell | broadwell)
        core_pmu cpu 4 "$1" $loads $old_stores
        SOURCES=(0x10268100142 0x11a68501042 0x13a68502042 0x12668808042 0x5080144)
        ;;
    skylake | icelake) core_pmu cpu 4 "$1" $loads $old_stores ;;
    sapphire_rapids)
        core_pmu cpu 4 "$1" $loads $new_stores
        put cpu $aux
        traits+=(golden-cove aux)
        SOURCES[4]=0x10268100144
        ;;
    granite_rapids)
        core_pmu cpu 4 "$1" $loads $new_stores
        put cpu format/umask=config:8-15,40-47
        traits+=(golden-cove)
        SOURCES[4]=0x10268100144
        ;;
    alderlake_hybrid)
        core_pmu cpu_core 4 "$1" $loads $new_stores
        core_pmu cpu_atom 10 "$1" event=0xd0,umask=0x5 event=0xd0,umask=0x6
        put cpu_core $aux cpus=0
        put cpu_atom cpus=1
        traits+=(golden-cove aux hybrid)
        SOURCES[4]=0x10268100144
        ;;
    *) fail "no machine $1" ;;
    esac
}

amd_machine() {
    traits+=(amd "$1")
    put cpu type=4 format/event=config:0-7,32-35 format/umask=config:8-15
    put ibs_op type=11 format/cnt_ctl=config:19
    [[ " ${traits[*]} " != *" swfilt "* ]] || put ibs_op format/swfilt=config2:0
    # Zen 3 never reports a modified line.
    SOURCES=(0x229080142 0x1a29081042 0x103a29082042 0x103629090042 0x229080144)
    if [[ $1 == zen4 ]]; then
        put ibs_op format/l3missonly=config:16
        SOURCES[3]=0x103629810042
    fi
}

# machine NAME [TRAIT]...: from here on PRELOAD is the stand-in, at paranoid level $PARANOID (default 2).
machine() {
    local traits=("${@:2}")
    MW_STANDIN_ROOT=$(mktemp -d "$PWD/machine.XXXXXX")
    mkdir -p "$MW_STANDIN_ROOT/proc/sys/kernel"
    echo "${PARANOID:-2}" >"$MW_STANDIN_ROOT/proc/sys/kernel/perf_event_paranoid"
    if [[ $1 == zen* ]]; then amd_machine "$1"; else intel_machine "$1"; fi
    export MW_STANDIN_ROOT MW_STANDIN_TRAITS=" ${traits[*]} " MW_STANDIN_PARANOID=${PARANOID:-2}
    PRELOAD=$STANDIN/libmemwatch.so
}

# play DIR SCENARIO [VARIABLE=VALUE]...: records a scenario of workload.c and writes DIR.json.
play() {
    profile "$1" "${@:3}" "$STANDIN/workload" "$2" "${SOURCES[@]}"
}
