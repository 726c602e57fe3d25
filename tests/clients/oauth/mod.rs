//! Token refresh under fake clocks.

mod faults;

use crate::support::fixtures::oauth::*;
