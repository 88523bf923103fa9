on:
  schedule:
    - cron: "12 12 * * *"
  repository_dispatch:
jobs:
  index:
    if: github.event_name != 'repository_dispatch'
    runs-on: ubuntu-latest
    steps:
      - run: work index
  hook:
    if: ${{ 'repository_dispatch' == github.event_name }}
    runs-on: ubuntu-latest
    steps:
      - run: work hook
