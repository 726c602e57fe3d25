use super::{assert_snapshot, create_sample_state, record_commands};
use crate::state::releases::restore_state;
use crate::support::TestEnvironment;

#[test]
fn the_json_of_reporting_commands_matches_its_snapshot() {
    let env = TestEnvironment::new();
    restore_state(&env, &create_sample_state(&env));
    let script = r#"
        muse validate --json
        muse status --json
        muse secret list --json
        muse state list --json
        muse explain --json POST https://header.example.com/v1/notes -d text=hello
        muse approvals --json
        muse grants --json
        muse audit --json --event request
        muse audit verify --json
        muse observations --json
        muse observations consumers --json
        muse documents notes --json
        muse history notes --json
        printf '[egress]\nread = ["docs.example.org"]\n' >>muse.toml; muse plan --json
    "#;
    assert_snapshot("json_output", &record_commands(&env, script));
}
