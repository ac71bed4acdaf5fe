#!/usr/bin/env bats
# bats file_tags=postproc
# Objects' names, and ids that survive rebuilds. A test knows each object by its size.

load helpers

SOURCES=$ROOT/tests/programs/identity
NOT_OPENMP='(.stack[0].module // "" | test("omp") | not)'

# ids NAME UNIT COMPILER ARGUMENT...: builds and records, and prints "SIZE-IN-UNITS ID" for each object.
ids() {
    local name=$1 unit=$2
    shift 2
    "$@" -g -o "$name"
    profile "$name.run" MEMWATCH_SOURCE=none MEMWATCH_DEPTH=32 "./$name"
    query "$name.run.json" "[.objects[] | select(.kind == \"heap\" and .site.line and $NOT_OPENMP and .bytes % $unit == 0
        and .bytes / $unit <= 13) | \"\\(.bytes / $unit) \\(.id)\"] | sort[]"
}

same_ids() {
    diff "$1" "$2" || fail "ids differ between $1 and $2"
}

name_of() {
    query "$1.run.json" ".objects[] | select(.bytes == $2 * 1024 and .site.line and $NOT_OPENMP) | .name"
}

line_of() {
    grep -nF -m1 "$2" "$SOURCES/$1" | cut -d: -f1
}

@test "an object is named for the user's line, not for a wrapper, however it was compiled" {
    local flags
    for flags in -O0 -O2 '-O2 -DINLINING=__attribute__((noinline))'; do
        # shellcheck disable=SC2086
        ids app 1024 gcc -fopenmp $flags "$SOURCES/paths.c" >list
        [[ $(name_of app 1) == "load_mesh (paths.c:$(line_of paths.c 'obtain(1 *'))" ]]
        [[ $(name_of app 2) == "load_field (paths.c:"* ]]
        [[ $(name_of app 10) == "cloned (paths.c:"* ]]
        [[ $(name_of app 11) == "make_grid (paths.c:"* ]]
        [[ $(name_of app 13) == "in_parallel (paths.c:"* ]]
        assert_json app.run.json 'object("^load_mesh") | [.stack[:3][].function] == ["obtain", "load_mesh", "main"]'
        assert_json app.run.json 'object("^inner_step") | [.stack[:3][].function] == ["inner_step", "outer_step", "main"]'
        assert_json app.run.json 'object("^unrolled") | .allocations == 3'
    done
}

@test "ids survive optimisation, inlining, tail calls, clones and the compiler" {
    local compiler flags
    ids base 1024 gcc -fopenmp -O0 "$SOURCES/paths.c" >base.ids
    [[ $(cut -d' ' -f2 base.ids | sort -u | wc -l) == 13 ]]
    for compiler in gcc clang; do
        for flags in -O2 '-O3 -funroll-loops' '-O3 -DINLINING=__attribute__((noinline))' '-O2 -gdwarf-4 -no-pie'; do
            # shellcheck disable=SC2086
            ids app 1024 $compiler -fopenmp $flags "$SOURCES/paths.c" >"$compiler $flags"
            same_ids base.ids "$compiler $flags"
        done
    done
}

@test "ids survive moved lines, other sizes, another folder and an added allocation" {
    ids base 1024 gcc -fopenmp -O2 "$SOURCES/paths.c" >base.ids
    mkdir elsewhere
    sed 's/;$/;\n/' "$SOURCES/paths.c" >elsewhere/paths.c
    ids app 4000 gcc -fopenmp -O2 -DUNIT=4000 -DEXTRA elsewhere/paths.c >edited.ids
    same_ids base.ids edited.ids
}

@test "C++ objects are named outside the standard library, with ids that gcc and clang share" {
    local build
    for build in 'g++ -O0' 'g++ -O2' 'clang++ -O0' 'clang++ -O2'; do
        # shellcheck disable=SC2086
        ids app 1024 $build "$SOURCES/containers.cc" >"$build"
        same_ids 'g++ -O0' "$build"
        [[ $(name_of app 1) == "sim::Grid<unsigned long>::grow (containers.cc:"* ]]
        [[ $(name_of app 2) == "sim::Solver::Solver (containers.cc:"* ]]
        [[ $(name_of app 3) == "main (containers.cc:$(line_of containers.cc 'buffer(3072)'))" ]]
        [[ $(name_of app 4) == *"operator() (containers.cc:"* ]]
    done
}
