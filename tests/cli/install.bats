#!/usr/bin/env bats
# Installs and packages what has been built, into the test's folder.

load helpers

# Builds nothing that other tests are using.
build() {
    env -u MAKEFLAGS make -s -C "$ROOT" -o "$PRELOAD" -o "$BUILD/memwatch" BUILD="$BUILD" LDCONFIG=true "$@"
}

commands() {
    memwatch --help | sed -n '/^Commands:/,/^$/p' | awk '/^ / { print $1 }'
}

options() {
    memwatch "$1" --help | sed '/^Examples:/,$d' | grep -oE '^  (-., )?--[a-z-]+' | grep -oe '--.*'
}

# completions WORD...: what Tab offers for the last word of "memwatch WORD...".
completions() {
    # shellcheck disable=SC2016
    bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _memwatch; echo "${COMPREPLY[*]}"' \
        "$ROOT/postproc/cli/completion.bash" "$MEMWATCH" "$@"
}

# records_itself PREFIX
records_itself() {
    limited 60 log "$1/bin/memwatch" record -o run -- cat /proc/self/maps
    assert_contains "$(<log)" "$1/lib"
    "$1/bin/memwatch" report run --format json -o run.json
    assert_json run.json '.run.complete, (.objects | length > 0)'
}

@test "a staged installation works wherever it is moved, and uninstall leaves no file" {
    build install DESTDIR="$PWD/a stage" PREFIX=/opt/tools
    cp -r "a stage/opt/tools" moved
    records_itself "$PWD/moved"
    echo 'int main(void) { memwatch_phase("x"); }' | cc -Imoved/include -include memwatch.h -xc - -o user
    assert_contains "$(<moved/share/doc/memwatch/docs/notices.md)" libiberty
    build uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/tools
    [[ -z $(find "a stage" ! -type d) ]]
}

@test "install does without scdoc, and says when the loader will not find the library" {
    run build install PREFIX="$PWD/prefix" LIBDIR="$PWD/prefix/lib64" SCDOC=
    assert_status 0
    assert_contains "$output" 'they need scdoc'
    assert_contains "$output" "LD_PRELOAD=$PWD/prefix/lib64/libmemwatch.so"
    records_itself "$PWD/prefix"
}

@test "the Debian package works and depends on its libraries" {
    command -v dpkg-shlibdeps >/dev/null || skip "no dpkg-dev"
    mkdir build
    cp "$PRELOAD" "$BUILD/memwatch" build
    BUILD=$PWD/build PRELOAD=$PWD/build/libmemwatch.so build deb MAKE="make -o $PWD/build/memwatch -o $PWD/build/libmemwatch.so"
    for package in libc6 libdw1 libglib2.0-0 libjansson4 libnuma1 libunwind8; do
        assert_contains "$(dpkg-deb --field build/*.deb Depends)" "$package"
    done
    [[ "memwatch $(dpkg-deb --field build/*.deb Version)" == "$(memwatch --version)" ]]
    dpkg-deb --extract build/*.deb root
    records_itself "$PWD/root/usr"
}

@test "the dist archive holds all that make needs" {
    [[ -e $ROOT/.git ]] || skip "not a git checkout"
    BUILD=$PWD build dist
    tar -xf memwatch-*.tar.gz
    run env -u MAKEFLAGS make -n -C memwatch-*/ install examples DESTDIR="$PWD/stage"
    assert_status 0
}

@test "each command has a man page with all its options, and memwatch(1) names each" {
    command -v scdoc >/dev/null || skip "no scdoc"
    build install DESTDIR="$PWD" PREFIX=
    for command in $(commands); do
        assert_contains "$(sed 's,\\-,-,g' share/man/man1/memwatch.1)" "memwatch-$command"
        for option in $(options "$command"); do
            assert_contains "$(sed 's,\\-,-,g' "share/man/man1/memwatch-$command.1")" "$option"
        done
    done
}

@test "completion offers every command, option and choice" {
    [[ $(completions '') == "$(commands | xargs) --help --version" ]]
    for command in $(commands); do
        [[ $(completions "$command" --) == "$(options "$command" | paste -sd ' ')" ]]
    done
    [[ $(completions report run1 --format '') == 'text json csv markdown html folded pprof' ]]
    [[ $(completions diff -f j) == 'json junit' ]]
    [[ $(completions record --source = ti) == timer ]]
    [[ $(completions report --run =) == 'latest all' ]]
    [[ -z $(completions report -o '')$(completions report '')$(completions record -- ./app --) ]]
    assert_contains " $(completions record -- ba) " ' bash '
}
