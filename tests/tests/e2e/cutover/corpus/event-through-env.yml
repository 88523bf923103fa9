on:
  schedule:
    - cron: "3 3 * * *"
  push:
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: if [ "$EVENT" = schedule ]; then ./build --full; else ./build; fi
        env:
          EVENT: ${{ github.event_name }}
