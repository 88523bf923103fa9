name: "@BATCH@"
# The relay finds a run by the slot in its name.
run-name: "@BATCH@ ${{ github.event.client_payload.relay.slot || inputs.slot }}"

on:
  # runner sync: begin events
  # runner sync: end
  workflow_dispatch:
    inputs:
      mode:
        description: test is a dry run; recovery repeats a target
        type: choice
        options: [run, test, recovery]
        default: run
      environment:
        description: Where to write
        type: choice
        options: [dev, prod]
        default: dev
      dry_run:
        description: Write nothing
        type: boolean
        default: false
      confirm_dml:
        description: I mean to write (a real run needs this)
        type: boolean
        default: false
      target:
        description: A task's name, or `failed`
        type: string
      slot:
        description: A slot id, a date, or `new` (optional)
        type: string
      # runner sync: begin params
      # runner sync: end

permissions: {}

# Real runs wait their turn. A group holds one waiting run and cancels it for a newer one, so each
# dry run has a group of its own.
concurrency:
  group: >-
    @BATCH@-${{
    (github.event.client_payload.mode == 'test' || inputs.mode == 'test'
    || format('{0}', github.event.client_payload.dry_run || inputs.dry_run) == 'true') && github.run_id
    || github.event_name == 'workflow_dispatch' && inputs.environment != 'prod' && 'dev'
    || 'prod' }}
  cancel-in-progress: false

jobs:
  batch:
    name: Run the batch
    runs-on: ubuntu-latest
    # Above the batch's own `timeout`, so that the runner ends the tasks and records why.
    # runner sync: begin timeout
    # runner sync: end
    # For secrets that differ between dev and prod, use these three lines. A private repository on
    # the Free plan ignores environments, and their secrets.
    # environment:
    #   name: ${{ github.event_name == 'workflow_dispatch' && inputs.environment != 'prod' && 'dev' || 'prod' }}
    #   deployment: false
    permissions:
      contents: write # the record, on the branch runner-state
      issues: write # the Issue that a failure opens
    steps:
@PREPARE@

      - name: Run the batch
        id: batch
        # Only the step's own process hears of a cancellation, hence `exec`.
        run: exec runner run @BATCH@@CONFIG@
        env:
          GITHUB_TOKEN: ${{ github.token }}

      # Needs neither the checkout nor the runner, which closes this Issue at its next success.
      - name: Report a failure before the runner started
        if: >-
          failure() && steps.batch.outcome == 'skipped'
          && github.event_name != 'workflow_dispatch'
          && github.event.client_payload.mode != 'test'
          && format('{0}', github.event.client_payload.dry_run) != 'true'
        shell: bash
        run: |
          issues() {
            curl --silent --show-error --fail --max-time 30 --header "Authorization: Bearer $GITHUB_TOKEN" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues$1" "${@:2}"
          }
          export TEXT="The job failed before the runner started, so nothing ran."
          TEXT+=" Fix the cause, then use relay recover, or press Run workflow with mode = run,"
          TEXT+=" environment = prod, confirm_dml = true, and the date in slot."
          TEXT+=" The run: $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          open=$(issues '?per_page=100&creator=github-actions%5Bbot%5D' |
            jq 'first(.[] | select(.pull_request == null and (.body // "" | startswith(env.MARKER))) | .number)')
          jq --null-input --arg open "$open" \
            'if $open == "" then {title: env.TITLE, body: "\(env.MARKER)\n\(env.TEXT)"} else {body: env.TEXT} end' |
            issues "${open:+/$open/comments}" --header 'Content-Type: application/json' --data @- --output /dev/null
        env:
          GITHUB_TOKEN: ${{ github.token }}
          TITLE: "Batch @BATCH@ needs attention"
          MARKER: "<!-- runner-batch: @BATCH@ -->"
