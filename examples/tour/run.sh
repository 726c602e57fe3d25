#!/usr/bin/env bash
# The main job, offline and in a temporary folder. MUSE names a binary to use in place of building one.
# shellcheck disable=SC2016 # The single-quoted variables are the agent's.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
if [ -z "${MUSE:-}" ]; then
  cargo build --locked --manifest-path "$here/../../Cargo.toml"
  MUSE=${CARGO_TARGET_DIR:-$here/../../target}/debug/muse
fi

scratch=$(mktemp -d)
trap 'kill "${api:-}" 2>/dev/null; rm -rf "$scratch"' EXIT
export XDG_CONFIG_HOME=$scratch/config XDG_STATE_HOME=$scratch/state
unset MUSE_AGE_KEY MUSE_AGE_KEY_FILE MUSE_CONFIG MUSE_STATE_DIR
export REAL_NOTES_TOKEN=the-real-token-$RANDOM$RANDOM$RANDOM

mkfifo "$scratch/port"
python3 "$here/api.py" >"$scratch/port" &
api=$!
read -r port <"$scratch/port"
export NOTES_URL=http://127.0.0.1:$port
mkdir "$scratch/project"
sed "s/:8000/:$port/" "$here/muse.toml" >"$scratch/project/muse.toml"
cd "$scratch/project"

step() { printf '\n== %s\n' "$1"; }
agent() {
  printf '$ %s\n' "$1"
  # Only Linux has a sandbox.
  if [ "$(uname)" = Linux ]; then "$MUSE" exec -- sh -c "$1"; else "$MUSE" exec --isolation none -- sh -c "$1"; fi
}
call='curl -sS -H "Authorization: Bearer $NOTES_TOKEN"'

step "Apply muse.toml: the real token goes into the vault"
"$MUSE" apply --yes

step "The agent holds only a surrogate"
agent 'echo "surrogate: $NOTES_TOKEN, real: ${REAL_NOTES_TOKEN:-not here}"'

step "A read passes, and the API gets the real token"
agent "$call"' $NOTES_URL/notes'

step "A token that the API echoes is scrubbed"
agent "$call"' $NOTES_URL/echo'

step "A write is stopped"
write=$call' -d "call the plumber" $NOTES_URL/notes'
agent "$write"

step "You approve it, and the same request goes through once"
"$MUSE" approvals
"$MUSE" approve "$("$MUSE" approvals --json | python3 -c 'import json; print(json.loads(input())["id"])')"
agent "$write"

step "The audit trail"
"$MUSE" audit
"$MUSE" audit verify
