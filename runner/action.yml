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
    description: For a ref that holds no program, the checksum that the release's archive must have, or the lines of its SHA256SUMS. Without one, nothing is fetched.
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
    description: Where the program came from (binary, ref, release, path, cache or source).
    value: ${{ steps.install.outputs.source || steps.build.outputs.source }}

# Inputs reach the scripts as variables, never as text of a script.
runs:
  using: composite
  steps:
    - name: Install runner
      id: install
      shell: sh
      run: exec sh "$GITHUB_ACTION_PATH/action-install.sh"
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url || format('{0}/{1}/releases/download', github.server_url, github.action_repository || github.repository) }}
        INPUT_CARGO_PROFILE: ${{ inputs.cargo-profile }}

    # The first step writes this action where a build is needed. No batch fails for its cache.
    - name: Restore an earlier build
      if: steps.install.outputs.build-key
      continue-on-error: true
      uses: ./.runner-cache
      with:
        verb: restore
        key: ${{ steps.install.outputs.build-key }}

    - name: Build runner
      id: build
      if: steps.install.outputs.build-key
      shell: sh
      run: exec sh "$GITHUB_ACTION_PATH/action-install.sh" build
      env:
        INPUT_CARGO_PROFILE: ${{ inputs.cargo-profile }}

    # At once: the cache's own last step would save nothing after a batch that failed.
    - name: Save the build
      if: steps.build.outputs.source == 'source'
      continue-on-error: true
      uses: ./.runner-cache
      with:
        verb: save
        key: ${{ steps.install.outputs.build-key }}

    - name: Leave the workspace as it was
      if: always() && steps.install.outputs.build-key
      shell: sh
      run: rm -rf "$GITHUB_WORKSPACE/.runner-cache"

    - name: Start runner
      id: runner
      if: inputs.command != 'install'
      shell: sh
      # Only the step's own process hears of a cancellation, hence `exec`.
      run: |
        set -- "$INPUT_COMMAND"
        if [ -n "$INPUT_CONFIG" ]; then set -- "$@" "--config=$INPUT_CONFIG"; fi
        if [ -n "$INPUT_OUTCOME" ]; then set -- "$@" "--outcome=$INPUT_OUTCOME"; fi
        while read -r argument; do
          if [ -n "$argument" ]; then set -- "$@" "$argument"; fi
        done <<END
        $(printf %s "$INPUT_ARGS" | tr -d '\r')
        END
        if [ -n "$INPUT_BATCH" ]; then set -- "$@" -- "$INPUT_BATCH"; fi
        echo $$ >"$RUNNER_TEMP/relay-and-runner/pid"
        exec runner "$@"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BATCH: ${{ inputs.batch }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_OUTCOME: ${{ inputs.outcome }}
        INPUT_ARGS: ${{ inputs.args }}

    # In a container the signal stops at `docker exec`, and the runner would go on until it is killed.
    - name: Pass the cancellation on
      if: cancelled() && job.container.id && inputs.command != 'install'
      shell: sh
      run: |
        pid=$(cat "$RUNNER_TEMP/relay-and-runner/pid") && kill "$pid" 2>/dev/null || exit 0
        for _ in 1 2 3 4 5 6 7 8 9 10; do
          kill -0 "$pid" 2>/dev/null || break
          sleep 1
        done
