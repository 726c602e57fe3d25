#!/bin/sh
# Makes the checked-in state of one format with the `muse` on PATH: `sh make.sh NUMBER`.
# Run it once, when that format is released. Its key and its secrets are throwaways.
set -eu
out=$(cd "$(dirname "$0")" && pwd)/$1
mkdir "$out"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MUSE_AGE_KEY MUSE_AGE_KEY_FILE MUSE_CONFIG XDG_CONFIG_HOME XDG_STATE_HOME
export HOME="$work" MUSE_STATE_DIR="$work/state" API_TOKEN=throwaway-api-token HOOK_KEY=throwaway-hook-key

mkdir -p "$work/project/notes"
cd "$work/project"
echo 'the first note' >notes/one.txt
echo 'the second note' >notes/two.txt
touch -t 202601010000 notes/*
cat >muse.toml <<'TOML'
[connectors.api]
kind = "http"
base_url = "https://api.example.com/v1"
header = "X-Api-Key"
credential = "env:API_TOKEN"
allow = ["POST /search"]
deny = ["DELETE /**"]
rate_limit = "100/h"

[connectors.crm]
kind = "http"
base_url = "https://crm.example.com"
oauth = { token_url = "https://crm.example.com/token", client_id = "muse", grant = "refresh_token" }

[egress]
read = ["*.example.org"]

[exec]
hide = ["notes"]

[integrations.notes]
kind = "folder"
path = "notes"

[integrations.hook]
kind = "webhook"
credential = "env:HOOK_KEY"

[retention]
audit = "36500d"
observations = "36500d"
history = "36500d"

[connectors.github]
TOML
sealed=$(echo throwaway-github-token | muse secret encrypt github)
echo "credential = \"$sealed\"" >>muse.toml

muse apply --yes
echo throwaway-refresh-token | muse secret set crm --no-verify
muse poll
muse ack reader 1
muse grant api write --scope perpetual --only 'POST /notes'
muse state export "$out/export.age"

mkdir "$out/state"
for part in vault.age state.db project audit audit.head; do
  cp -R "$work/state/$part" "$out/state"
done
cp -R "$work/project" "$work/.config/muse/key.txt" "$out"
