//! The config, and the other files that a person gives to muse.

use super::*;
use crate::support::fixtures::limits::files::*;

/// Limit: waiting for the database
#[test]
fn a_database_that_stays_locked_is_given_up() {
    let mut env = TestEnvironment::with_config(&build_http_connector(BASE, ""));
    env.run_muse(["grant", "api", "write"]).assert_success();
    let holder = rusqlite::Connection::open(env.get_state_directory().join("state.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    env.set_clock_speed(100);
    env.run_muse(["grant", "api", "read"]).assert_exit_code(1).assert_stderr_contains("database");
}
