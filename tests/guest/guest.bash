# For .bats files that use the four-node guest (`load guest`). Booting takes seconds, so a file records all
# its cases in one boot, and its tests examine the results on the host:
#
#   cases() { huge_pages never; pinned record serial "$PROGRAMS/known_answers" serial; }
#   setup_file() { in_guest cases; }
#   @test "..." { report_json "$GUEST/serial"; ... }
# shellcheck shell=bash

# shellcheck source=../cli/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"
# shellcheck source=../cli/known_answers.bash
source "$ROOT/tests/cli/known_answers.bash"

GUEST=${BATS_FILE_TMPDIR:-$PWD}
# A guest that has not begun its cases by then has frozen.
START_SECONDS=120

# in_guest FUNCTION [FUNCTION THAT IT CALLS]...: runs the first as root in the guest, in the folder $GUEST.
# It can use everything here and in helpers.bash. A failing command does not stop it.
in_guest() {
    {
        printf 'source %q\n' "$ROOT/tests/guest/guest.bash"
        declare -f "$@"
        echo hold_perf_events
        echo "$1"
    } >"$GUEST/cases.bash"
    "$ROOT/tests/guest/boot" "$GUEST" bash cases.bash 3>&- &
    local boot=$! limit=$((SECONDS + START_SECONDS))
    while [[ ! -e $GUEST/.begun ]] && kill -0 "$boot" 2>/dev/null; do
        ((SECONDS < limit)) || pkill -P "$boot" || true
        sleep 0.5
    done
    wait "$boot" || fail "the guest failed or froze: $(tail -n 40 "$GUEST/guest.log")"
}

# The rest is for use inside the guest.

# The kernel rewrites its own code when the first perf event opens and the last closes, which can freeze
# an emulated guest whose other CPUs are busy.
hold_perf_events() {
    # Waiting for the start-up line, unlike polling, leaves those CPUs idle.
    mkfifo /dev/shm/started
    LD_PRELOAD=$PRELOAD MEMWATCH_OUT=/dev/shm/idle sleep 1000 2>/dev/shm/started &
    disown
    read -r </dev/shm/started
    : >.begun
}

# huge_pages always|madvise|never
huge_pages() {
    echo "$1" >/sys/kernel/mm/transparent_hugepage/enabled
}

# kernel_setting NAME VALUE, such as perf_event_paranoid 3 or numa_balancing 1.
kernel_setting() {
    echo "$2" >"/proc/sys/kernel/$1"
}

# pinned record ...: pins each thread to the node that prediction assumes for it.
pinned() {
    PRELOAD="$BUILD/tests/guest/pin_threads.so $PRELOAD" "$@"
}

# as_user COMMAND...: runs a command, or a function of these files, as nobody. It keeps the right to pass
# file permissions, since the checkout may be in a private folder; that has no bearing on perf or NUMA calls.
as_user() {
    # shellcheck disable=SC2016
    setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +dac_override --ambient-caps +dac_override \
        bash -c 'source "$0" && "$@"' "$ROOT/tests/guest/guest.bash" "$@"
}
