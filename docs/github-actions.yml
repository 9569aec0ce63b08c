# Copy this to .github/workflows/. It builds flow from the repository that it is in: in another one, give
# `cargo install` flow's address with --git, and `flow test` your own folder of scenarios.
name: regression

on: [push, pull_request]

permissions:
  contents: read

jobs:
  scenarios:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      FLOW_CACHE: ${{ github.workspace }}/.flow-cache
    steps:
      - uses: actions/checkout@v7

      - name: Install the simulators and flow
        run: |
          sudo apt-get update
          sudo apt-get install --yes verilator iverilog
          rustup toolchain install 1.100 --profile minimal
          cargo +1.100 install --locked --path .

      # A model's name is a digest of all that went into it, so an older cache is always safe.
      - uses: actions/cache@v6
        with:
          path: ${{ env.FLOW_CACHE }}
          key: flow-models-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: flow-models-${{ matrix.shard }}-

      - name: Run the scenarios
        run: flow test scripts --shard ${{ matrix.shard }}/${{ strategy.job-total }} --junit flow-out/report.xml

      - name: Keep the report and the traces of failures
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: flow-out-${{ matrix.shard }}
          path: flow-out
