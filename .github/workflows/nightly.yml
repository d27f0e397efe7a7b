name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  task:
    strategy:
      fail-fast: false
      matrix:
        task: [nightly, sanitize, libfuzzer, arm]
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      # Without git the checkout is no repository, and the package tests clone it.
      - run: apt-get update && apt-get install -y ca-certificates git && git config --global safe.directory '*'
      - uses: actions/checkout@v4
      - run: ./dev "$TASK"
        env:
          TASK: ${{ matrix.task }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.task }}
          path: |
            exactile-report
            build/libfuzzer/found
          if-no-files-found: ignore

  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    runs-on: ubuntu-latest
    container: debian:12
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - run: ./dev build
      # Last night's campaign, so that tonight's goes on to new ground.
      - uses: actions/cache@v4
        with:
          path: runs/fuzz-${{ matrix.shard }}
          key: campaign-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: campaign-${{ matrix.shard }}-
      # Status 1 is a finding, on which the report job fails. Failing here would lose the cache.
      - run: ./dev sweep --shard "$SHARD/4" --out "runs/sweep-$SHARD" || test $? = 1
      - run: build/release/bin/exactile fuzz --time 14400 --shard "$SHARD/4" --out "runs/fuzz-$SHARD" || test $? = 1
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: runs

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ./dev build
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: runs
          merge-multiple: true
      - run: build/release/bin/exactile report runs/* --label Nightly --out exactile-report
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: exactile-report
