//! The OAuth flows of `muse login`.

mod device;
mod login;
mod loopback;

pub use device::log_in_by_device;
pub use login::{Consent, Login};
pub use loopback::{AuthorizationRequest, Callback, ExpectedIssuer, RedirectListener};

pub use crate::connector::list_scopes;
