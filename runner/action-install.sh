#!/usr/bin/env bash
# The action's first step: puts `runner` on the job's PATH. In order of preference, it is the
# given binary, the release with a pinned checksum, this version already on PATH, or a new build.
set -euo pipefail

workspace=$(dirname "$(dirname "$(readlink -f "$0")")")
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$workspace/Cargo.toml")
home=$RUNNER_TEMP/relay-and-runner
mkdir -p "$home/bin"

fail() {
  local message=${1//%/%25}
  echo "::error title=runner could not be installed::${message//[$'\r\n']/ }"
  exit 1
}

# Ends the script. $1 is the `source` output, and $2 the program.
settle_on() {
  "$2" --version || fail "$2 does not start on this machine; give a build that does as 'binary'"
  [ "$2" -ef "$home/bin/runner" ] || ln -sf "$(readlink -f "$2")" "$home/bin/runner"
  echo "$home/bin" >>"$GITHUB_PATH"
  echo "source=$1" >>"$GITHUB_OUTPUT"
  exit 0
}

target() {
  case $(uname -sm) in
    'Linux x86_64') echo x86_64-unknown-linux-gnu ;;
    'Linux aarch64') echo aarch64-unknown-linux-gnu ;;
    'Darwin x86_64') echo x86_64-apple-darwin ;;
    'Darwin arm64') echo aarch64-apple-darwin ;;
  esac
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Returns only where there is no release. The release's own SHA256SUMS is never fetched: whoever
# could replace the archive could replace that too.
try_release() {
  local name archive status sum
  [ -n "$(target)" ] || { echo "::warning::There is no release for $(uname -sm)." && return; }
  name=relay-and-runner-$version-$(target)
  archive=$home/$name.tar.gz
  if [ ! -f "$archive" ]; then
    status=$(curl --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 120 \
      --output "$archive.part" --write-out '%{http_code}' \
      --url "${INPUT_DOWNLOAD_URL%/}/v$version/$name.tar.gz") || status='no whole answer'
    case $status in
      200) mv "$archive.part" "$archive" ;;
      404) echo "::warning::There is no release $name.tar.gz to fetch." && return ;;
      *) fail "fetching $name.tar.gz gave $status; check 'download-url', or try again later" ;;
    esac
  fi
  sum=$(sha256 <"$archive")
  grep -qiwF "$sum" <<<"$INPUT_SHA256" ||
    fail "$name.tar.gz has the SHA-256 $sum, which is not pinned in 'sha256'; nothing from it was run. If the action's version has changed, pin that release's checksum"
  tar -xzf "$archive" -C "$home" "$name/runner" || fail "$name.tar.gz holds no $name/runner"
  settle_on release "$home/$name/runner"
}

build() {
  local folder=${CARGO_TARGET_DIR:-$home/target} profile=$INPUT_CARGO_PROFILE
  command -v cargo >/dev/null ||
    fail "a build from source needs cargo; install Rust first, or give 'sha256' or 'binary'"
  echo "Building runner $version from source. A release, pinned with 'sha256', is quicker."
  # Cargo looks for settings from the working folder, which is the user's repository.
  cargo build --locked --workspace --bin runner --manifest-path "$workspace/Cargo.toml" \
    --config "$workspace/.cargo/config.toml" --profile "$profile" --target-dir "$folder" ||
    fail "the build failed; cargo says why above"
  [ "$profile" != dev ] || profile=debug
  settle_on source "$folder/$profile/runner"
}

if [ -n "$INPUT_BINARY" ]; then
  [ -f "$INPUT_BINARY" ] || fail "'binary': there is no file $INPUT_BINARY"
  settle_on binary "$(readlink -f "$INPUT_BINARY")"
fi
if [ -n "$INPUT_SHA256" ]; then try_release; fi
if [ "$(runner --version 2>/dev/null)" = "runner $version" ]; then
  settle_on path "$(command -v runner)"
fi
build
