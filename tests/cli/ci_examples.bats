#!/usr/bin/env bats
# Runs the shell steps of examples/ci in a small repository whose last commit is harmless or not.

load helpers

# The project's memwatch folder stands in for a checkout that is already installed and built.
setup() {
    enter_test_folder
    need_page_faults
    mkdir -p temp project/tools/memwatch/.ci
    cd project || return
    ln -s "$BUILD" tools/memwatch/build
    ln -s "$(type -P true)" tools/memwatch/.ci/install
    echo 'all:' >tools/memwatch/Makefile
    cp "$ROOT"/tests/programs/{team.h,known_answers.c} .
    git init -q
    commit parallel
    git update-ref refs/remotes/origin/main HEAD
    export MILLISECONDS=50 MEMWATCH_RATE=4000
    unset MAKEFLAGS
}

# commit PATTERN: a version whose ./app has that known answer.
commit() {
    printf 'all:\n\tcc -O2 -g -pthread known_answers.c -o program\n' >Makefile
    printf '#!/bin/sh\nexec ./program %s\n' "$1" >app
    chmod +x app
    git add app Makefile ./*.[ch]
    git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m "$1"
}

yaml_query() {
    /usr/bin/python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' \
        <"$ROOT/examples/ci/$1" | jq -r "def exports: to_entries[] | \"export \(.key)=\(.value | @sh)\"; $2"
}

# Each step gets its own shell, and the folders that earlier ones added to the path. Tests never use sudo.
github_job() {
    rm -rf ../temp/*
    git worktree prune
    # shellcheck disable=SC2016
    yaml_query github-actions.yml '(.env | exports), "sudo() { :; }",
        (.jobs[].steps[].run // empty | "(\n\(.))", "PATH=$(cat $GITHUB_PATH):$PATH")' >../job
    : >../path
    RUNNER_TEMP=$BATS_TEST_TMPDIR/temp GITHUB_BASE_REF=main GITHUB_PATH=../path GITHUB_STEP_SUMMARY=../summary \
        bash -e ../job
}

gitlab_job() {
    yaml_query gitlab-ci.yml '.numa | (.variables | exports), .script[]' >../job
    bash -e ../job
}

@test "the GitHub job passes a harmless commit and fails a regression" {
    commit parallel
    run github_job
    assert_status 0
    commit serial
    run github_job
    assert_status 1
    assert_contains "$(<../summary)" 'Regression in serial_touch (known_answers.c'
}

@test "the GitLab job holds a commit to its budget" {
    make
    record ../first ./app
    memwatch budget ../first --nodes 4 -o numa.budget
    run gitlab_job
    assert_status 0
    commit serial
    run gitlab_job
    assert_status 1
    assert_contains "$(xmllint --xpath 'string(//failure)' numa.xml)" 'allocated at: serial_touch'
}
