# A tag vVERSION makes a draft release, and the tag action-vVERSION, which holds the action's
# programs. Nothing is cached, and the jobs that may write build nothing and run nothing that was built.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

jobs:
  linux:
    name: Package on ${{ matrix.machine }}
    strategy:
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.machine }}
    # For its older glibc: the programs start on that version and on later ones.
    container: rust:1.95-bookworm
    timeout-minutes: 45
    permissions:
      contents: read # the checkout
    steps:
      - name: Check out the repository
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Build the packages, and try the programs
        run: |
          scripts/package --out dist
          cargo build --release --locked --workspace --bin standin
          scripts/demo target/release

      - name: Hand the packages on
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: packages-${{ matrix.machine }}
          path: dist/relay-and-runner*
          if-no-files-found: error

      - name: Build the action's program
        run: |
          apt-get update -qq && apt-get install -qq musl-tools
          rustup target add "$(uname -m)-unknown-linux-musl"
          scripts/package --action --out programs
          cp programs/*/runner target/release/runner
          scripts/demo target/release

      - name: Hand the program on
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: action-${{ matrix.machine }}
          path: programs
          if-no-files-found: error

  macos:
    name: Package on ${{ matrix.machine }}
    strategy:
      matrix:
        machine: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.machine }}
    timeout-minutes: 60
    permissions:
      contents: read # the checkout
    steps:
      - name: Check out the repository
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95

      - name: Build the packages, and try the programs
        run: |
          scripts/package --out dist
          cargo build --release --locked --workspace --bin standin
          scripts/demo target/release

      - name: Hand the packages on
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: packages-${{ matrix.machine }}
          path: dist/relay-and-runner*
          if-no-files-found: error

      - name: Build the action's program
        run: scripts/package --action --out programs

      - name: Hand the program on
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: action-${{ matrix.machine }}
          path: programs
          if-no-files-found: error

  draft:
    name: Draft the release
    needs: [linux, macos]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # the release
    steps:
      - name: Collect the packages
        uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: packages-*
          merge-multiple: true

      - name: Attach them to a draft
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          # The action looks for a release under the version in Cargo.toml.
          if [ ! -f "relay-and-runner-${GITHUB_REF_NAME#v}-x86_64-unknown-linux-gnu.tar.gz" ]; then
            echo "::error::The tag is not the version in Cargo.toml."
            exit 1
          fi
          sha256sum relay-and-runner* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes \
            relay-and-runner* SHA256SUMS

  action:
    name: Publish the action
    # After the draft, which holds the tag to the version.
    needs: draft
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # the tag
    steps:
      - name: Check out the repository
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Collect the programs
        uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: action-*
          merge-multiple: true
          path: programs

      - name: Push the tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          scripts/publish-action --programs programs | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash
