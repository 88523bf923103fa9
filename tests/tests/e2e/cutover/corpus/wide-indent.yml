---
"on":
    schedule:
    -   cron: '0 20 * * *'
jobs: # two of them

    backup:
        runs-on: ubuntu-latest
        steps:
        -   run: work backup
    verify:
        needs:
        - backup
        if: success() || vars.ALWAYS_VERIFY
        runs-on: ubuntu-latest
        steps:
        -   run: |
                work verify
                # the file ends inside this script