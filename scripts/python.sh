# Sourced by the other scripts: finds Python 3.11 or later and names the clone.
root=$(cd "$(dirname "${script:-$0}")/.." && pwd)
bin="$root/.venv/bin"
for python in python3 python3.11 python3.12 python3.13 python3.14 python ""; do
  [ -n "$python" ] || { echo "Handrail needs Python 3.11 or later. 需要 Python 3.11 或更高版本。" >&2; exit 2; }
  if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then break; fi
done
