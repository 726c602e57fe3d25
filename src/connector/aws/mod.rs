//! A connector of kind `aws`.

mod endpoint;
mod key;
mod rules;

pub use endpoint::{AwsEndpoint, AwsTarget, is_valid_region};
pub(super) use endpoint::{DEFAULT_REGION, DOMAINS, find_endpoint_problems, list_endpoints};
pub(super) use key::parse_aws_key;
pub(super) use rules::find_rule_problem;
