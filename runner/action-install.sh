#!/bin/sh
# Puts `runner` on the job's PATH. In order of preference, it is the given binary, the one that this
# ref of the action holds, the release with a pinned checksum, this version already on PATH, or a
# build. A build is left to a second call, `action-install.sh build`, after the cache has had its turn.
#
# A container may have no more than BusyBox, so this is plain sh.
set -eu

workspace=$(dirname "$(dirname "$(readlink -f "$0")")")
version=$(sed -n 's/^version = "\([^"]*\)".*/\1/p' "$workspace/Cargo.toml")
home=$RUNNER_TEMP/relay-and-runner
mkdir -p "$home/bin"

fail() {
  printf '::error title=runner could not be installed::%s\n' \
    "$(printf %s "$1" | sed 's/%/%25/g' | tr '\r\n' '  ')"
  exit 1
}

# Ends the script. $1 is the `source` output, and $2 the program.
settle_on() {
  "$2" --version || fail "$2 does not start on this machine; give a build that does as 'binary'"
  ln -sf "$(readlink -f "$2")" "$home/bin/runner.new"
  mv -f "$home/bin/runner.new" "$home/bin/runner"
  printf '%s\n' "$home/bin" >>"$GITHUB_PATH"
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
  [ -n "$(target)" ] || { echo "::warning::There is no release for $(uname -sm)." && return; }
  name=relay-and-runner-$version-$(target)
  archive=$home/$name.tar.gz
  if [ ! -f "$archive" ]; then
    command -v curl >/dev/null || fail "fetching a release needs curl; use a ref that holds the programs"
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
  printf '%s\n' "$INPUT_SHA256" | grep -qiwF "$sum" ||
    fail "$name.tar.gz has the SHA-256 $sum, which is not pinned in 'sha256'; nothing from it was run. If the action's version has changed, pin that release's checksum"
  tar -xzf "$archive" -C "$home" "$name/runner" || fail "$name.tar.gz holds no $name/runner"
  settle_on release "$home/$name/runner"
}

# All that a build depends on: the source, the profile, and the system that it links against.
build_key() (
  cd "$workspace"
  echo "$INPUT_CARGO_PROFILE $(uname -sm)"
  cat /etc/os-release 2>/dev/null || uname -r
  find Cargo.toml Cargo.lock .cargo runner shared -type f | LC_ALL=C sort |
    while read -r file; do printf '%s\n' "$file" && cat "$file"; done
)

# GitHub fetches every action that action.yml names, needed or not, and fails the job where it may
# not. It reads an action in the workspace only when its step runs, so the cache is named there.
ask_for_build() {
  key=relay-and-runner-$version-$(build_key | sha256)
  echo "build-key=$key" >>"$GITHUB_OUTPUT"
  mkdir -p "$GITHUB_WORKSPACE/.runner-cache"
  cat >"$GITHUB_WORKSPACE/.runner-cache/action.yml" <<'END'
name: runner's cache
description: Restores or saves the program that was built.
inputs:
  verb: { description: restore or save }
  key: { description: The build's key }
runs:
  using: composite
  steps:
    - if: inputs.verb == 'restore'
      uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        key: ${{ inputs.key }}
        path: ${{ runner.temp }}/relay-and-runner/built
    - if: inputs.verb == 'save'
      uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        key: ${{ inputs.key }}
        path: ${{ runner.temp }}/relay-and-runner/built
END
}

is_this_version() {
  [ "$("$1" --version 2>/dev/null)" = "runner $version" ]
}

build() {
  if is_this_version "$home/built/runner"; then settle_on cache "$home/built/runner"; fi
  command -v cargo >/dev/null ||
    fail "this ref of the action holds no program for $(uname -sm), and there is no cargo to build one; use a ref that scripts/publish-action made, or install Rust first"
  echo "Building runner $version from source. A ref that holds the programs is quicker."
  folder=${CARGO_TARGET_DIR:-$home/target} profile=$INPUT_CARGO_PROFILE
  case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
  unset CARGO_BUILD_TARGET
  # Out of the user's repository, whose rust-toolchain.toml and .cargo are for the user's own code.
  (cd "$home" && cargo build --locked --workspace --bin runner --manifest-path "$workspace/Cargo.toml" \
    --config "$workspace/.cargo/config.toml" --profile "$profile" --target-dir "$folder") ||
    fail "the build failed; cargo says why above"
  [ "$profile" != dev ] || profile=debug
  mkdir -p "$home/built"
  cp "$folder/$profile/runner" "$home/built/runner"
  settle_on source "$home/built/runner"
}

if [ "${1-}" = build ]; then build; fi
if [ -n "${INPUT_BINARY-}" ]; then
  [ -f "$INPUT_BINARY" ] || fail "'binary': there is no file $INPUT_BINARY"
  settle_on binary "$(readlink -f "$INPUT_BINARY")"
fi
held=$workspace/runner/bin/$(uname -s)-$(uname -m)/runner
if [ -f "$held" ]; then settle_on ref "$held"; fi
if [ -n "${INPUT_SHA256-}" ]; then try_release; fi
if is_this_version runner; then settle_on path "$(command -v runner)"; fi
ask_for_build
