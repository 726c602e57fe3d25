//! Refreshes that meet a crash, a bad disk, a bad server or a bad clock.

use super::service::format_access_token;
use super::*;
use crate::support::fixtures::oauth::faults::*;

#[test]
fn a_clock_that_jumps_costs_one_refresh_each_way() {
    let mut fixture = Fixture::with_grant("slack", SLACK);
    for (offset, token) in [("+0", 1), ("+50m", 1), ("+56m", 2), ("+30d", 3), ("-1d", 4), ("+0", 5)] {
        fixture.env.set_clock(offset);
        for _ in 0..2 {
            fixture.run_muse(CALL).assert_success();
            assert_eq!(
                fixture.service.list_presented_credentials().last(),
                Some(&format_access_token(token)),
                "at {offset}"
            );
        }
    }
}
