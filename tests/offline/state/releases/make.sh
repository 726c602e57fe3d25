#!/bin/sh
# Usage: sh make.sh OUTPUT_DIRECTORY
# Writes a project, key, state and export with the `muse` on PATH. The key and the secrets are throwaways, and no
# request is sent. Run it once per release and never regenerate the output. The snapshot tests run it too.
set -eu
mkdir "$1"
output_directory=$(cd "$1" && pwd)
work_directory=$(mktemp -d /tmp/muse-fixture.XXXXXX)
trap 'rm -rf "$work_directory"' EXIT
unset MUSE_AGE_KEY MUSE_AGE_KEY_FILE MUSE_CONFIG XDG_CONFIG_HOME XDG_STATE_HOME
export HOME="$work_directory" MUSE_STATE_DIR="$work_directory/state" HOOK_KEY=throwaway-hook-key

mkdir -p "$work_directory/project/notes"
cd "$work_directory/project"
echo 'the first note' >notes/one.txt
echo 'the second note' >notes/two.txt
TZ=UTC touch -t 202601010000 notes/*
cat >muse.toml <<'TOML'
[retention]
audit = "36500d"
observations = "36500d"
history = "36500d"

[integrations.notes]
kind = "folder"
path = "notes"

[integrations.hook]
kind = "webhook"
credential = "env:HOOK_KEY"

[connectors.oauth]
kind = "http"
base_url = "https://oauth.example.com"
oauth = { token_url = "https://oauth.example.com/token", client_id = "muse", grant = "refresh_token" }
TOML

# Appends the connector $1, with the settings $2 and an `enc:` credential.
add_connector() {
  printf '\n[connectors.%s]\nkind = "http"\nbase_url = "https://%s.example.com/v1"\n%s\n' "$1" "$1" "$2" >>muse.toml
  encrypted=$(echo "throwaway-$1-token" | muse secret encrypt "$1")
  echo "credential = \"$encrypted\"" >>muse.toml
}
add_connector bearer 'deny = ["DELETE /**"]'
add_connector header 'header = "X-Api-Key"'
add_connector basic 'username = "deploy"'

muse apply --yes
echo throwaway-refresh-token | muse secret set oauth --no-verify
muse poll
muse ack reader 1
muse grant header write --scope perpetual --only 'POST /notes'
muse grant basic write --ttl 1h
muse run bearer DELETE /denied || [ $? = 3 ]
muse run bearer POST /approved -H 'User-Agent: fixture' -d '{"text":"approved"}' || [ $? = 4 ]
muse approve "$(muse approvals --json | sed 's/^{"id":"\([0-9a-f]*\)".*/\1/')"
muse run bearer POST /pending -H 'User-Agent: fixture' -d '{"text":"pending"}' || [ $? = 4 ]
muse state export "$output_directory/export.age"

mkdir "$output_directory/state"
for part in vault.age state.db project audit audit.head; do
  cp -R "$MUSE_STATE_DIR/$part" "$output_directory/state"
done
cp -R "$work_directory/project" "$work_directory/.config/muse/key.txt" "$output_directory"
