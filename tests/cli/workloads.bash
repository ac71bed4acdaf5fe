# Builds and records the gate's workloads (tests/programs/workload_*), for its tests and its benchmark.
# shellcheck shell=bash disable=SC2034

WORKLOADS=(scan lookup sparse stencil graph search)
HARMLESS_EDITS=(none O3 clang no-inline moved resized renamed)
# Each fault of workload.h, and the object that it must be blamed on.
declare -gA CULPRITS=([SERIAL_INIT]=make_field [NEW_OBJECT]=make_extra [TWICE_THE_TABLE]=make_table
    [FOREIGN_SCRATCH]=make_scratch)

# build_workload WORKLOAD EDIT-OR-FAULT: makes WORKLOAD-EDIT/program from a copy of the source in that folder.
build_workload() {
    local folder=$1-$2 compilers=(gcc g++) flags=(-O2 -g -pthread) source
    mkdir -p "$folder"
    cp "$ROOT"/tests/programs/{team.h,workload.h,workload_"$1".c*} "$folder"
    source=$(echo "$folder"/workload_*)
    case $2 in
    none) ;;
    O3) flags+=(-O3) ;;
    clang) compilers=(clang clang++) ;;
    no-inline) flags+=(-fno-inline) ;;
    moved) sed -i 's/^static /\n\n\n&/' "$source" "$folder/workload.h" ;;
    resized) flags+=(-DPERCENT=105) ;;
    renamed) sed -i 's/make_table/load_table/; s/make_field/new_field/' "$source" ;;
    *) flags+=("-DFAULT=$2") ;;
    esac
    if [[ $source == *.cc ]]; then
        "${compilers[1]}" "${flags[@]}" -fopenmp "$source" -o "$folder/program"
    else
        "${compilers[0]}" "${flags[@]}" "$source" -o "$folder/program"
    fi
}
