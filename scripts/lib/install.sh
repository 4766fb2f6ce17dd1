# shellcheck shell=bash
# Ways to get what is missing: the system's packages, and wheels from PyPI. Each says what it takes before it does.
: "${toolchain:?source common.sh first}"

lists_are_fresh=false

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "not root, and there is no sudo. As root, run: $*"
  fi
}

apt_get() { as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" </dev/null; }

refresh_lists() {
  # One broken source should not stop us: the install says so if it matters.
  $lists_are_fresh || apt_get update || say "some package lists could not be refreshed"
  lists_are_fresh=true
}

installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

# Prints the version of a package that this release offers. Fails if it has none.
offered_version() {
  have apt-cache || return
  LC_ALL=C apt-cache policy "$1" | sed -n 's/^  Candidate: \([0-9]*:\)\?\([0-9].*\)/\2/p' | grep .
}

offered() { offered_version "$1" >/dev/null; }

# Containers often come with no package lists, and then nothing seems to be offered.
ensure_lists() {
  if have apt-get && ! compgen -G '/var/lib/apt/lists/*_Packages*' >/dev/null; then refresh_lists; fi
}

install_packages() {
  local package missing=()
  if ! have apt-get; then
    say "this is not Debian or Ubuntu, so going on as if it had their packages: $*"
    return
  fi
  for package; do installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  say "installing with apt-get: ${missing[*]}"
  refresh_lists
  apt_get install --yes --no-install-recommends "${missing[@]}"
}

# Installs those of the packages that this release has. The tests that need the others are reported as skipped.
install_if_offered() {
  local package wanted=()
  for package; do
    if installed "$package" || offered "$package"; then wanted+=("$package"); else say "no package $package here"; fi
  done
  ((${#wanted[@]} == 0)) || install_packages "${wanted[@]}"
}

# Runs a command that fills the folder named last, then merges that into the toolchain: a download that is cut short
# leaves nothing there.
bring() {
  local staging=$toolchain/staging
  rm -rf "$staging"
  mkdir -p "$staging"
  "$@" "$staging" || return
  cp --archive --link --remove-destination "$staging/." "$toolchain"
  rm -rf "$staging"
}

# unpack_package PACKAGE FOLDER: takes a package's files without installing it, so that no service is started.
unpack_package() { (cd "$2" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1" && dpkg-deb --extract ./*.deb . && rm ./*.deb); }

# bring_wheels NAME==VERSION...
bring_wheels() {
  local wheel name missing=()
  for wheel; do
    name=${wheel//-/_}
    [[ -d $toolchain/${name/==/-}.dist-info ]] || missing+=("$wheel")
  done
  ((${#missing[@]} > 0)) || return 0
  python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip ca-certificates
  say "bringing from PyPI into $toolchain: ${missing[*]}"
  bring env PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-compile \
    --only-binary=:all: "${missing[@]}" --target
}
