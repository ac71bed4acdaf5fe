# Add to .gitlab-ci.yml. It holds each commit to numa.budget, which `memwatch budget` starts for you.
# On one node the runner must allow perf events: a shell runner, or a container that may call perf_event_open.
numa:
  image: gcc:16
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    MEMWATCH_DIR: tools/memwatch # memwatch's source, such as a submodule
    BUILD_COMMAND: make
    WORKLOAD: ./app
  script:
    - $MEMWATCH_DIR/.ci/install build
    - make -C "$MEMWATCH_DIR" -j"$(nproc)"
    - export PATH="$PWD/$MEMWATCH_DIR/build:$PATH"
    - $BUILD_COMMAND
    - memwatch record -o numa-run -- $WORKLOAD
    - memwatch check numa-run --budget numa.budget -o - -o numa.xml
  artifacts:
    when: always
    reports:
      junit: numa.xml
