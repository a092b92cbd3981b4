#!/usr/bin/env bash
# ./run.sh           clusters scikit-learn's bundled digits
# ./run.sh test      runs the tests; further arguments go to pytest
# ./run.sh FLAGS...  runs the kingdra command
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
python=$root/.venv/bin/python

refuse() {
  echo "Error: $1" >&2
  exit 2
}

# Says what pip would take minutes to find out: that some dependency has no wheel here.
check_platform() {
  case "$(uname -s) $(uname -m)" in
    "Linux x86_64" | "Linux aarch64") ;;
    "Darwin arm64")
      macos=$(sw_vers -productVersion)
      [ "${macos%%.*}" -ge 15 ] || refuse "The pinned faiss needs macOS 15 or later; this is $macos." ;;
    Darwin*) refuse "TensorFlow has no build for Intel Macs. Use Apple silicon or Linux." ;;
    MINGW* | MSYS* | CYGWIN*) refuse "tensorflow-text has no build for Windows. Use WSL." ;;
    *) refuse "TensorFlow has no build for $(uname -s) on $(uname -m). Use 64-bit Linux." ;;
  esac
  version=$("$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null) || version=missing
  case $version in
    3.11 | 3.12 | 3.13) ;;
    *) refuse "Python 3.11 to 3.13 is needed; $1 is $version. Name another, as in PYTHON=python3.12 $0." ;;
  esac
}

wanted=$(cat "$root/requirements.txt" "$root/pyproject.toml" | cksum)
if [ "$(cat "$root/.venv/installed" 2>/dev/null)" != "$wanted" ]; then
  check_platform "${PYTHON:-python3}"
  echo "Installing into $root/.venv. The first time takes a few minutes." >&2
  "${PYTHON:-python3}" -m venv "$root/.venv" ||
    refuse "Could not make $root/.venv. On Debian and Ubuntu, install python3-venv."
  "$python" -m pip install --quiet --requirement "$root/requirements.txt"
  "$python" -m pip install --quiet --no-deps --editable "$root"
  echo "$wanted" > "$root/.venv/installed"
fi

if [ "${1:-}" = test ]; then
  cd "$root"
  exec "$python" -m pytest "${@:2}"
fi
[ $# -gt 0 ] || set -- --dataset=digits
exec "$python" -m kingdra_tf.main "$@"
