# Tests on the three supported systems. The real data may not be redistributed, so the tests that need it skip.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go vet ./...
      - name: Test
        run: go run gotest.tools/gotestsum@v1.13.0 --format github-actions -- ./...
      - name: Test under the race detector
        if: runner.os == 'Linux'
        run: go run gotest.tools/gotestsum@v1.13.0 --format github-actions -- -race -short ./...
