#!/bin/sh
# Runs under `muse exec --on-new announcer`, and posts the title of each new observation.
set -eu

while IFS= read -r observation; do
    # Slack reads <…> as a link or a mention, so a title's own are escaped.
    printf '%s\n' "$observation" |
        jq '{channel: "C0123", text: ("\(.integration.name): \(.title)" | gsub("&"; "&amp;") | gsub("<"; "&lt;") | gsub(">"; "&gt;"))}' |
        muse run slack POST chat.postMessage -d @- >/dev/null
    # If a later post fails, this one isn't repeated.
    muse ack announcer "$(printf '%s\n' "$observation" | jq .id)"
done <"$MUSE_OBSERVATIONS"
