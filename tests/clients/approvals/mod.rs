//! Grants, approvals and the audit log under fake clocks.

mod audit;
mod clock;

use crate::support::fixtures::approvals::*;
