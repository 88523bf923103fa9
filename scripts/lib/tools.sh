# shellcheck shell=bash
# Installs the real tools that the checks use, once, and puts them on PATH.

CONDA_TOOLS=(
  act=0.2.87 actionlint=1.7.12 cargo-deny=0.19.0 mailpit=1.30.1 ntfy=2.21.0 ruff=0.16.9
  shellcheck=0.11.0 zizmor=1.23.1
)
PYTHON_PACKAGES=(holidays==0.111 jsonschema==4.26.0)
NPM_PACKAGES=(axe-core@4.14.1 playwright-core@1.66.1)
GITHUB_DESCRIPTION=@octokit/openapi@24.0.0
DEBIAN_PACKAGES=(busybox-static chromium cron curl dpkg-dev git iproute2 jq systemd)

install_tools() {
  local home=${XDG_CACHE_HOME:-$HOME/.cache}/relay-and-runner/tools
  local wanted="${CONDA_TOOLS[*]} ${PYTHON_PACKAGES[*]}"
  install_debian_packages
  if [[ ! -f $home/installed || $(<"$home/installed") != "$wanted" ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "micromamba is not on PATH; install it, as it fetches act and the other tools from conda-forge" >&2
      return 1
    fi
    rm -rf "$home"
    micromamba create --yes --quiet --prefix "$home/conda" --channel conda-forge "${CONDA_TOOLS[@]}"
    python3 -m venv "$home/python"
    "$home/python/bin/pip" install --quiet --disable-pip-version-check "${PYTHON_PACKAGES[@]}"
    # Unpacked, not installed: the package would also start a server.
    (cd "$home" && as_root apt-get update -qq && apt-get download -qq prometheus &&
      dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool && rm prometheus_*.deb)
    echo "$wanted" >"$home/installed"
  fi
  export PATH=$home/python/bin:$home/conda/bin:$home/usr/bin:$PATH:/usr/sbin
}

# What drives Debian's Chromium over the status page, and checks its accessibility.
install_browser_tools() {
  local home=${XDG_CACHE_HOME:-$HOME/.cache}/relay-and-runner/browser
  if [[ ! -f $home/installed || $(<"$home/installed") != "${NPM_PACKAGES[*]}" ]]; then
    if ! command -v npm >/dev/null; then
      echo "npm is not on PATH; install Node.js 20 or later, which drives the browser" >&2
      return 1
    fi
    npm install --silent --ignore-scripts --no-audit --save-exact --prefix "$home" "${NPM_PACKAGES[@]}"
    echo "${NPM_PACKAGES[*]}" >"$home/installed"
  fi
  export NODE_PATH=$home/node_modules
}

# Prints the path of GitHub's whole OpenAPI description. The rest of its package is 400 MB.
fetch_github_description() {
  local home=${XDG_CACHE_HOME:-$HOME/.cache}/relay-and-runner/$GITHUB_DESCRIPTION
  local file=package/generated/api.github.com.json archive
  if [[ ! -f $home/$file ]]; then
    mkdir -p "$home"
    archive=$(npm pack --silent --pack-destination "$home" "$GITHUB_DESCRIPTION") || return
    tar -xzf "$home/$archive" -C "$home" "$file" || return
  fi
  echo "$home/$file"
}

install_debian_packages() {
  local package missing=()
  for package in "${DEBIAN_PACKAGES[@]}"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}
