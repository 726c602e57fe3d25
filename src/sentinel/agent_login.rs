//! The token of a coding agent's own login, which is the only credential of the agent's that is ever forwarded.

use http::HeaderValue;
use http::header::AUTHORIZATION;

use super::context::RequestContext;
use super::denial::Denial;
use crate::catalog::RouteCredential;

/// Removes and returns the Authorization header, if the request's connector forwards it.
///
/// That needs `agent_login`, and ends once a credential is stored: the agent then has no use for another account.
pub fn take_login_header(context: &mut RequestContext) -> Result<Option<HeaderValue>, Denial> {
    let Some((connector, route)) = context.connector.zip(context.route) else { return Ok(None) };
    let uses_login = context.snapshot.applied.uses_agent_login(connector);
    match route.api.credential {
        RouteCredential::AgentLogin if !uses_login => {
            Err(Denial::from_policy(format!("{} has a stored credential, so the agent can't log in", connector.name))
                .help(format!("to use the agent's own login, the user runs `muse secret remove {}`", connector.name)))
        }
        _ if uses_login && !context.has_surrogate => Ok(context.head.headers.remove(AUTHORIZATION)),
        _ => Ok(None),
    }
}
