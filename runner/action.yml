name: runner
description: Checks the event against an allowlist, runs a batch once per slot, and keeps its record.

inputs:
  command:
    description: run, begin, finish, derive, health, check, history or digest; or install, which only puts `runner` on PATH.
    default: run
  batch:
    description: The batch. The default is the one that the event points to, else the only one.
  config:
    description: The configuration file. The default is .github/runner.toml.
  outcome:
    description: For `finish`, how the steps ended (success, failure or cancelled). Give it the job's status.
  args:
    description: Further arguments, one on each line. No shell reads them.
  token:
    description: The token for the record and for Issues.
    default: ${{ github.token }}
  binary:
    description: The path of a `runner` to use. Nothing is then fetched or built.
  sha256:
    description: The checksum that the release's archive must have, or the lines of its SHA256SUMS. Without one, nothing is fetched.
  download-url:
    description: The URL above vVERSION/ARCHIVE. The default is the releases of the action's own repository.
  cargo-profile:
    description: The profile for a build from source.
    default: release

outputs:
  real_run:
    description: The one gate for a step that writes. It is false in a dry run, and when the claim is lost.
    value: ${{ steps.runner.outputs.real_run }}
  dry_run:
    description: true or false.
    value: ${{ steps.runner.outputs.dry_run }}
  mode:
    description: run, test or recovery.
    value: ${{ steps.runner.outputs.mode }}
  automatic:
    description: false when a person pressed Run workflow.
    value: ${{ steps.runner.outputs.automatic }}
  environment:
    description: dev or prod.
    value: ${{ steps.runner.outputs.environment }}
  target:
    description: What a recovery or a test is limited to.
    value: ${{ steps.runner.outputs.target }}
  slot:
    description: The slot's id.
    value: ${{ steps.runner.outputs.slot }}
  date:
    description: The slot's local date.
    value: ${{ steps.runner.outputs.date }}
  outcome:
    description: From `run` and `begin`, how it ended, such as succeeded, duplicate or dry_run.
    value: ${{ steps.runner.outputs.outcome }}
  source:
    description: Where the program came from (binary, release, path or source).
    value: ${{ steps.install.outputs.source }}

# Inputs reach the scripts as variables, never as text of a script.
runs:
  using: composite
  steps:
    - name: Install runner
      id: install
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action-install.sh"
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url || format('{0}/{1}/releases/download', github.server_url, github.action_repository || github.repository) }}
        INPUT_CARGO_PROFILE: ${{ inputs.cargo-profile }}

    - name: Start runner
      id: runner
      if: inputs.command != 'install'
      shell: bash
      # Only the step's own process hears of a cancellation, hence `exec`.
      run: |
        set -- "$INPUT_COMMAND"
        if [ -n "$INPUT_CONFIG" ]; then set -- "$@" "--config=$INPUT_CONFIG"; fi
        if [ -n "$INPUT_OUTCOME" ]; then set -- "$@" "--outcome=$INPUT_OUTCOME"; fi
        while read -r argument; do
          if [ -n "$argument" ]; then set -- "$@" "$argument"; fi
        done <<<"${INPUT_ARGS//$'\r'/}"
        if [ -n "$INPUT_BATCH" ]; then set -- "$@" -- "$INPUT_BATCH"; fi
        exec runner "$@"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BATCH: ${{ inputs.batch }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_OUTCOME: ${{ inputs.outcome }}
        INPUT_ARGS: ${{ inputs.args }}
