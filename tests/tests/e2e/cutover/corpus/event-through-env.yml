on:
  schedule:
    - cron: "3 3 * * *"
  push:
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: if [ "$EVENT" = schedule ]; then work full-build; else work build; fi
        env:
          EVENT: ${{ github.event_name }}
