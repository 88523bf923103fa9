# Fails, and alerts, once the batch is overdue. It has a file of its own so that it outlives a
# broken or disabled @BATCH@.yml. GitHub switches a `schedule` off after 60 quiet days in a public
# repository: there, run `runner health` from another host too.
name: "@BATCH@ watchdog"

on:
  schedule:
    - cron: "47 */3 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}

jobs:
  health:
    name: Read the record
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read # the configuration and the record
    steps:
@PREPARE@

      - name: Check that the batch is in time
        run: exec runner health @BATCH@@CONFIG@
        env:
          GITHUB_TOKEN: ${{ github.token }}
