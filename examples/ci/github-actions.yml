# Copy to .github/workflows/numa.yml. It builds and records a pull request and its base on the same runner,
# and fails if remote accesses got worse. Set the three variables to suit.
name: NUMA
on: pull_request

env:
  MEMWATCH_DIR: tools/memwatch # memwatch's source, such as a submodule
  BUILD_COMMAND: make
  WORKLOAD: ./app

jobs:
  remote-accesses:
    runs-on: ubuntu-26.04
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: true
      - name: Allow perf events, which predict placement on a one-node runner
        run: |
          if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 2 ]; then
            sudo sysctl kernel.perf_event_paranoid=2
          fi
      - name: Build memwatch
        run: |
          "$MEMWATCH_DIR/.ci/install" build
          sudo apt-get install -y gcc-16
          make -C "$MEMWATCH_DIR" -j"$(nproc)" CC=gcc-16
          echo "$PWD/$MEMWATCH_DIR/build" >>"$GITHUB_PATH"
      - name: Record both commits
        run: |
          git worktree add --detach "$RUNNER_TEMP/base-tree" "origin/$GITHUB_BASE_REF"
          (cd "$RUNNER_TEMP/base-tree" && $BUILD_COMMAND)
          $BUILD_COMMAND
          for _ in 1 2 3; do
            (cd "$RUNNER_TEMP/base-tree" && memwatch record -o "$RUNNER_TEMP/base" -- $WORKLOAD)
            memwatch record -o "$RUNNER_TEMP/new" -- $WORKLOAD
          done
      - name: Compare
        run: |
          status=0
          memwatch diff "$RUNNER_TEMP/base" "$RUNNER_TEMP/new" --run all --nodes 4 -o - -o numa.md || status=$?
          cat numa.md >>"$GITHUB_STEP_SUMMARY"
          exit $status
