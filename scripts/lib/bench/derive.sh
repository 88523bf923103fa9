#!/usr/bin/env bash
# The peer of `runner derive`: the allowlist for a repository_dispatch, in one call to jq.
set -euo pipefail

[ "$GITHUB_EVENT_NAME" = repository_dispatch ] || exit 2
values=$(jq --raw-output '
  def need(holds; why): if holds then . else error(why) end;
  need(.action == "daily-scheduled"; "unknown event type")
  | {mode: "run", dry_run: false} + .client_payload
  | need(keys - ["mode", "dry_run", "relay"] == []; "unknown key")
  | need(.mode | IN("run", "test"); "bad mode")
  | need(.dry_run | IN(true, false, "true", "false"); "bad dry_run")
  | (.relay.slot | capture("^[\\w.-]{1,64}@(?<at>.+)$").at // error("bad slot") | fromdate) as $at
  | need($at <= now + 3600; "the slot is ahead")
  | need(.relay.date | test("^\\d{4}-\\d\\d-\\d\\d$"); "bad date")
  | (.mode == "test" or (.dry_run | IN(true, "true"))) as $dry
  | "mode=\(.mode)", "dry_run=\($dry)", "real_run=\($dry | not)", "automatic=true",
    "environment=prod", "target=", "slot=\(.relay.slot)", "date=\(.relay.date)"
' "$GITHUB_EVENT_PATH") || exit 2
echo "$values" >>"$GITHUB_OUTPUT"
echo "$values"
