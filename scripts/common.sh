# shellcheck shell=bash
# What the scripts share. Progress goes to stderr, so that stdout holds only results.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
node_tools=$build/node

# Prints the calling script's first comment for --help.
show_usage_if_asked() {
  [[ ${1-} == -h || ${1-} == --help ]] || return 0
  sed -n '2,/^[^#]/s/^# //p' "$0"
  exit
}

can_become_root() { ((EUID == 0)) || command -v sudo >/dev/null; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Prints nothing on Ubuntu.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

packages_of() {
  awk -v groups=" $* " 'index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
    "$root/scripts/packages.txt"
}

# Prints the packages of those groups that are not installed. One that is marked "?" counts only
# if this release has it.
missing_packages() {
  local installed name
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}, ${Provides}\n' |
    sed -n 's/^installed //p' | tr -s ', ' '\n')
  packages_of "$@" | while read -r name; do
    if [[ $name == *VERSION* ]]; then name=${name/VERSION/$(gcc -dumpversion)}; fi
    if grep -qxF "${name%\?}" <<<"$installed"; then continue; fi
    if [[ $name != *\? || $(apt-cache madison "${name%\?}") ]]; then echo "${name%\?}"; fi
  done
}

# install_packages GROUP...: installs what is missing of those groups in packages.txt.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: assuming that what docs/installing.md lists is installed." >&2
    return
  fi
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  if ! can_become_root; then
    echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  as_root apt-get -qq update >&2 </dev/null || true # One stale source must not stop us.
  mapfile -t missing < <(missing_packages "$@")
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends --no-remove "${missing[@]}" >&2 </dev/null
}

# install_unless_on_path COMMAND GROUP: for tools that people often install by other means.
install_unless_on_path() { command -v "$1" >/dev/null || install_packages "$2"; }

# Installs what scripts/node pins into $node_tools, and Node.js itself unless it is on the PATH.
install_node_tools() {
  install_unless_on_path npm node
  mkdir -p "$node_tools"
  cp "$root"/scripts/node/* "$node_tools"
  cmp --silent "$node_tools/package-lock.json" "$node_tools/node_modules/installed.json" && return
  npm ci --prefix "$node_tools" --ignore-scripts --no-audit --no-fund >&2 </dev/null
  cp "$node_tools/package-lock.json" "$node_tools/node_modules/installed.json"
}

# configure DIRECTORY [OPTION...]: a new build tree gets Ninja; an existing one keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$@" --log-level=WARNING >/dev/null
}

# compile DIRECTORY [TARGET...]: shows the build's output only if it fails.
compile() {
  local directory=$1 output
  shift
  echo "Building in $directory" >&2
  output=$(cmake --build "$directory" --parallel "$(nproc)" --target "${@:-all}" 2>&1 </dev/null) || {
    grep -vE '^\[ *[0-9]' <<<"$output" >&2 # Not the lines of progress.
    return 1
  }
}
