# Run every test. Pinned clients and servers are installed under target/tools on first use.
test:
    cargo test --locked

# Run the unit tests and the tests that need no download.
test-offline:
    cargo test --locked --lib --test offline

# Run the linters other than rustfmt and clippy. They are installed under target/linters on first use.
lint:
    .ci/lint

# Write the snapshots of help, diagnostics, JSON output and stored formats again. Review the diff.
update-snapshots:
    INSTA_UPDATE=always cargo test --locked --test offline snapshots::

# What a change must pass.
ci:
    .ci/run

# The main job, offline.
tour:
    examples/tour/run.sh

# Write the schema, the completions and the man pages again.
generate:
    cargo run --quiet -- schema > schema/muse.schema.json
    cargo run --quiet -- connectors schema > schema/kind.schema.json
    MUSE_REGENERATE=1 cargo test --test offline -- manual::generated the_table_in_the_manual

# Every benchmark, or the one named, with its own flags.
bench name="" *flags:
    cargo build --release --locked
    for each in {{ if name == "" { "boundary network scale commands audit poll webhook syscalls projects aws" } else { name } }}; do python3 benches/$each.py {{ flags }} || exit; done

# The tests that kill muse at random moments, for many rounds.
soak rounds="1000":
    MUSE_SOAK_ROUNDS={{ rounds }} cargo test --locked --test offline --test clients kill

# Fuzz each parser.
fuzz seconds="120": (tool "cargo-fuzz")
    for target in $(target/tools/cargo/bin/cargo-fuzz fuzz list); do \
        target/tools/cargo/bin/cargo-fuzz fuzz run --sanitizer none --codegen-units 16 $target -- \
            -dict=fuzz/words.dict -max_total_time={{ seconds }} -timeout=5 -rss_limit_mb=512 || exit; \
    done

# Install from the package and from a git URL, and take the tour with each binary.
check-install:
    .ci/check-install

[private]
tool crate:
    cargo install --quiet --locked --root target/tools/cargo {{ crate }}
