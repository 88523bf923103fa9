on:
  schedule:
    - cron: "0 6 1 * *"
  workflow_dispatch:
    inputs:
      mode:
        type: choice
        options: [full, quick]
      dry_run:
        type: boolean
        default: true
run-name: Billing ${{ inputs.mode }}
jobs:
  bill:
    if: ${{ !inputs.dry_run || github.event_name != 'workflow_dispatch' }}
    runs-on: ubuntu-latest
    steps:
      - run: work bill
