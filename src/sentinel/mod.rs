//! Makes every verdict, and records it. Nothing here touches the network.
//!
//! A request moves through stages that have private fields and no `Clone`, each built only from the one before:
//! [`Normalized`] → [`Routed`] → [`Classified`] → [`Pending`] → [`Allowed`] → [`Authorized`] → [`Audited`].
//! Only the last can be sent.

mod agent_login;
mod approval;
mod audited;
mod authorize;
mod aws;
mod blocking;
mod body;
mod classify;
pub mod consent;
mod context;
mod credentials;
mod denial;
mod explain;
mod grants;
mod intercept;
mod layers;
mod mcp_tools;
mod normalize;
mod placement;
mod reason;
mod recorder;
mod revalidate;
mod route;
mod routing;
mod rules;
mod session;
mod session_rules;
mod snapshot;
mod surrogates;
#[cfg(test)]
mod tests;
mod tickets;
mod unlisted;

pub use audited::{Audited, Sendable, record_request};
pub use authorize::*;
pub use blocking::run_blocking;
pub use body::BodySource;
pub use classify::{Classified, classify_request};
pub use context::{Denied, RequestContext};
pub use denial::{Code, Denial};
pub use explain::{Explanation, explain_request};
pub use intercept::intercept_request;
pub use mcp_tools::{check_tool_definition, find_changed_tool, is_tool_denied, record_tool_definitions};
pub use normalize::Normalized;
pub use reason::AllowReason;
pub use recorder::{Outcome, Recorder, VERBOSE_PRINTER};
pub use revalidate::Authorization;
pub use route::{Routed, route_request};
pub use routing::Routes;
pub use rules::evaluate_rules;
pub use session::Sentinel;
pub use snapshot::{PolicySnapshot, find_pinned_address};
pub use surrogates::Surrogates;
