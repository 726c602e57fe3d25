//! Explains a failed connection: to the client as a denial, and in the diagnostic log.

use std::error::Error as StdError;
use std::io;

use super::address;
use crate::secret::Scrubber;
use crate::sentinel::Denial;
use crate::url::Origin;

/// What a connection was doing when it failed.
#[derive(Debug, Clone, Copy)]
pub enum Phase {
    Dns,
    AddressPolicy,
    Tcp,
    Proxy,
    Tls,
    Http,
}

impl Phase {
    fn get_name(self) -> &'static str {
        match self {
            Self::Dns => "dns",
            Self::AddressPolicy => "address-policy",
            Self::Tcp => "tcp",
            Self::Proxy => "proxy",
            Self::Tls => "tls",
            Self::Http => "http",
        }
    }
}

/// `cause` may quote a certificate, so it is scrubbed for the log. The caller scrubs the denial.
pub fn report_failure(origin: &Origin, phase: Phase, cause: &(dyn StdError + 'static), scrubber: &Scrubber) -> Denial {
    let (authority, cause_text) = (origin.authority(), format_causes(cause));
    let inner = cause.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    let is_private = inner.is_some_and(|inner| inner.is::<address::Private>());
    tracing::warn!(
        phase = %if is_private { Phase::AddressPolicy } else { phase }.get_name(),
        cause = &*scrubber.scrubbed(&cause_text),
        "connection to {} failed",
        scrubber.scrubbed(&authority),
    );
    let reason = format!("can't reach {authority}: {cause_text}");
    if is_private {
        Denial::from_private_address(reason)
    } else if let Some(rustls::Error::InvalidCertificate(_)) = inner.and_then(|inner| inner.downcast_ref()) {
        // rustls gives this cause no type that can be matched.
        let help = match reason.contains("CaUsedAsEndEntity") {
            true => {
                "the server presents a CA's own certificate; give it one with `CA:FALSE`, issued by `[network] ca_file`"
            }
            false => "to trust a private CA, set `[network] ca_file` in muse.toml",
        };
        Denial::from_invalid_response(reason).help(help)
    } else {
        Denial::from_upstream_error(reason)
    }
}

/// An error and everything that led to it, in one line.
pub fn format_causes(error: &(dyn StdError + 'static)) -> String {
    let mut chain: Vec<_> =
        std::iter::successors(Some(error), |error| (*error).source()).map(ToString::to_string).collect();
    chain.dedup();
    chain.join(": ")
}
