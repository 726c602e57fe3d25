//! The redirects and paging links of any protocol.

use http::header::{LINK, LOCATION};
use http::{HeaderMap, HeaderValue, Method};

use super::registry::get_inspector;
use super::request::Request;
use super::ticket::{Link, ResponseView, Ticket, TicketSource};
use crate::url::Url;

static REDIRECT: TicketSource = TicketSource {
    matches_status: |status| status.is_redirection(),
    needs_body: false,
    find_tickets: |request, response| Ok(find_redirect(request, &response)),
};

static PAGES_OR_REDIRECT: TicketSource = TicketSource {
    matches_status: |status| status.is_redirection() || status.is_success(),
    needs_body: false,
    find_tickets: |request, response| {
        if !response.headers.contains_key(LOCATION) {
            rewrite_page_links(response.headers, request.url);
        }
        Ok(find_redirect(request, &response))
    },
};

/// How to find the tickets in the response to `request`, if it can have any.
pub fn get_ticket_source(request: &Request) -> Option<&'static TicketSource> {
    let (kind, policy) = (&request.connector.kind, &request.connector.policy);
    get_inspector(request).get_ticket_source(request).or_else(|| match *request.method {
        Method::GET if kind.pages_by_alias && !(policy.deny.is_empty() && policy.ask.is_empty()) => {
            Some(&PAGES_OR_REDIRECT)
        }
        Method::GET if !kind.linked_hosts.is_empty() => Some(&REDIRECT),
        _ => None,
    })
}

fn find_redirect(request: &Request, response: &ResponseView) -> Vec<Ticket> {
    let link = Link { method: Method::GET, authorization: None };
    Vec::from_iter(response.get_url(request, LOCATION).map(|url| Ticket::from_link(url, link)))
}

/// Gives the links to other pages the path of `requested`. GitHub's name a repository by its number, which matches the
/// rules about every other repository.
fn rewrite_page_links(headers: &mut HeaderMap, requested: &Url) {
    let Some(links) = headers.get_mut(LINK) else { return };
    let relink = |link: &str| {
        let (url, parameters) = link.split_once('>')?;
        let pages = ["next", "prev", "first", "last"].iter().any(|rel| parameters.contains(&format!("rel=\"{rel}\"")));
        let url = url.parse::<Url>().ok().filter(|url| pages && url.origin() == requested.origin())?;
        Some(format!("{}{}?{}>{parameters}", requested.origin(), requested.path(), url.query()?))
    };
    let each = links.to_str().unwrap_or_default().split('<').map(|link| relink(link).unwrap_or_else(|| link.into()));
    if let Ok(relinked) = HeaderValue::try_from(each.collect::<Vec<_>>().join("<")) {
        *links = relinked;
    }
}
