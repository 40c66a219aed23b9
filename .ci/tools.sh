# shellcheck shell=bash
# What the steps share. Each `need_` function installs only what is missing.

readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/spvopt-ci

fail() {
  echo "$*" >&2
  exit 1
}

# Whether there is such a program, or a file at such an absolute path.
has() { command -v "$1" >/dev/null || [[ $1 == /* && -e $1 ]]; }

# Sets $scratch to a folder that goes when the step ends. Its name has a space, as users' do.
make_scratch() {
  scratch=$(mktemp -d -t 'spvopt ci.XXXXXX')
  trap 'rm -rf "$scratch"' EXIT
}

# need_debian PROGRAM[:PACKAGE]...: the package is the one in Debian 12, if its name is another.
need_debian() {
  local need missing=() as_root=()
  for need; do
    has "${need%:*}" || missing+=("${need#*:}")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME ARGUMENT...: makes $CACHE/NAME from conda-forge, and puts its programs on the PATH.
# The arguments are micromamba's. NAME should hold the versions, since what is there is kept.
need_conda() {
  local prefix=$CACHE/$1
  if [[ ! -e $prefix/.complete ]]; then
    has micromamba || fail "Put micromamba on the PATH, to install: ${*:2}"
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "${@:2}"
    touch "$prefix/.complete"
  fi
  PATH=$prefix/bin:$PATH
}

# Debian's SPIRV-Tools is too old to judge today's modules.
need_spirv_tools() {
  local version=2026.4
  if ! has spirv-val || [[ $(spirv-val --version) != *"$version"* ]]; then
    need_conda "spirv-tools-$version" "spirv-tools=$version"
  fi
}
