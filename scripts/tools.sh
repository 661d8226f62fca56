#!/usr/bin/env bash
# Sets up the named tools, each only if it is missing or its pinned version has changed.
# Pinned packages go under .tools/. System packages come from apt where that is possible, and otherwise the script
# fails with the tool's name.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly TOOLS=$PWD/.tools
readonly STORM_VERSION=2.8.3
readonly GOLANGCI_VERSION=2.12.2
readonly MAVEN_DEPENDENCY=org.apache.maven.plugins:maven-dependency-plugin:3.8.1

say() { printf 'tools: %s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null; }

# as_root COMMAND... never asks for a password.
as_root() {
  if [[ $EUID == 0 ]]; then "$@"; else sudo -n "$@"; fi
}

apt_updated=false

# system PACKAGE CHECK... installs Debian's PACKAGE unless the command CHECK succeeds.
system() {
  local package=$1
  shift
  "$@" >/dev/null 2>&1 && return
  if ! has apt-get || ! as_root true 2>/dev/null; then
    die "$package is missing. Install it (on Debian: apt-get install $package) and try again."
  fi
  say "installing $package with apt"
  $apt_updated || as_root apt-get update -qq
  apt_updated=true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$package" >/dev/null ||
    die "apt could not install $package"
  "$@" >/dev/null 2>&1 || die "$package is installed, but '$*' still fails"
}

# pinned NAME PIN INSTALLER runs INSTALLER with a new .tools/NAME, unless that was last installed from the same PIN.
pinned() {
  local dir=$TOOLS/$1 pin="$TOOLS $2" # A virtual environment cannot be moved, so its place is part of the pin.
  [[ -f $dir/.pin && $(<"$dir/.pin") == "$pin" ]] && return
  say "installing .tools/$1"
  rm -rf "$dir"
  mkdir -p "$TOOLS"
  "$3" "$dir"
  printf '%s' "$pin" >"$dir/.pin"
}

maven() {
  system default-jre-headless has java
  system maven has mvn
  mvn --batch-mode --quiet "$@" >&2
}

install_virtualenv() {
  system python3-venv python3 -c 'import ensurepip'
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --requirement "scripts/pins/${1##*/}.txt"
}

install_multilang() {
  local language
  for language in python ruby javascript; do
    maven "$MAVEN_DEPENDENCY:unpack" -Dartifact="org.apache.storm:multilang-$language:$STORM_VERSION" \
      -DoutputDirectory="$1" -Dproject.basedir="$1"
  done
}

# A Storm home: the daemons' jars in lib/, and the worker's in lib-worker/.
install_storm() {
  local profile
  for profile in lib lib-worker; do
    maven --file scripts/pins/storm.pom.xml --activate-profiles "$profile" -Dstorm.version="$STORM_VERSION" \
      "$MAVEN_DEPENDENCY:copy-dependencies" -DincludeScope=runtime -DoutputDirectory="$1/$profile"
  done
}

install_jars() {
  maven --file "scripts/pins/${1##*/}.pom.xml" "$MAVEN_DEPENDENCY:copy-dependencies" -DincludeScope=runtime -DoutputDirectory="$1/lib"
}

install_node_lint() {
  system npm has npm
  mkdir "$1"
  cp scripts/pins/package.json "$1"
  npm install --prefix "$1" --no-audit --no-fund --ignore-scripts --loglevel=error >/dev/null
}

# conda-forge's build saves minutes of compiling.
install_golangci() {
  has micromamba && micromamba create --yes --quiet --prefix "$1" --channel conda-forge "golangci-lint=$GOLANGCI_VERSION" && return
  GOBIN=$1/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$GOLANGCI_VERSION"
}

set_up() {
  case $1 in
    go) has go || die "go is missing. Install the version that go.mod names, and try again." ;;
    git | python3 | npm | ruby | rubocop | shellcheck | gawk) system "$1" has "$1" ;;
    unprivileged-python) [[ $EUID != 0 ]] || system python3 test -x /usr/bin/python3 ;; # Root's own may be in its home.
    node) system nodejs has node ;;
    ps) system procps has ps ;;
    netns)
      if [[ $EUID == 0 && $OSTYPE == linux* ]]; then
        PATH=$PATH:/usr/sbin:/sbin
        system iproute2 has ip
        system nftables has nft
      else
        say "only root on Linux can make test hosts, so the fault tests keep to loopback, without partitions or full disks"
      fi
      ;;
    bundler) system bundler has bundle ;;
    minitest) system ruby-minitest ruby -rminitest -e '' ;;
    java) system default-jre-headless has java ;;
    javac) system default-jdk-headless has javac ;;
    zookeeper) [[ -n ${ZOOKEEPER_CLASSPATH:-} ]] || system zookeeper test -f /usr/share/java/zookeeper.jar ;;
    python | python-lint | python-wheel | pyflink | bytewax | pathway) pinned "$1" "$(python3 --version) $(<"scripts/pins/$1.txt")" install_virtualenv ;;
    multilang) pinned multilang "$STORM_VERSION" install_multilang ;;
    storm) pinned storm "$STORM_VERSION $(<scripts/pins/storm.pom.xml)" install_storm ;;
    kafka | ensemble) pinned "$1" "$(<"scripts/pins/$1.pom.xml")" install_jars ;;
    postgres) has initdb || system postgresql compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null ;;
    chromium) [[ -n ${CHROMIUM:-} ]] || system chromium has chromium ;;
    redis) system redis-server has redis-server ;;
    node-lint) pinned node-lint "$(<scripts/pins/package.json)" install_node_lint ;;
    golangci) pinned golangci "$GOLANGCI_VERSION" install_golangci ;;
    *) die "there is no tool named $1" ;;
  esac
}

for tool; do
  set_up "$tool"
done
