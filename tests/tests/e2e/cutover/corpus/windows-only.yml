on:
  schedule:
    - cron: "0 22 * * *"
defaults:
  run:
    shell: pwsh
jobs:
  ledger:
    runs-on: windows-2022
    steps:
      - run: work ledger
