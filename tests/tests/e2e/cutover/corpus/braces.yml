# refused: it is written in braces
on:
  schedule:
    - cron: "8 8 * * *"
jobs:
  ping: { runs-on: ubuntu-latest, steps: [{ run: work ping }] }
