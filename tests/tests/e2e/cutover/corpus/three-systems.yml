on:
  schedule:
    - cron: "7 3 * * *"
  pull_request:
jobs:
  test:
    strategy:
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        include:
          - os: ubuntu-latest
            coverage: true
    runs-on: ${{ matrix.os }}
    steps:
      - run: work "test-${{ matrix.os }}"
