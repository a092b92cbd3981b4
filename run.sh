#!/usr/bin/env bash
# ./run.sh           clusters scikit-learn's bundled digits
# ./run.sh test      runs the tests; further arguments go to pytest
# ./run.sh FLAGS...  runs the kingdra command
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
python=$root/.venv/bin/python

wanted=$(cat "$root/requirements.txt" "$root/pyproject.toml" | cksum)
if [ "$(cat "$root/.venv/installed" 2>/dev/null)" != "$wanted" ]; then
  echo "Installing into $root/.venv. The first time takes a few minutes." >&2
  "${PYTHON:-python3}" -m venv "$root/.venv"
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
