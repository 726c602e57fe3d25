//! Maps the config's `scheme` to its implementation.

use super::interface::WebhookScheme;
use super::{github, muse, standard};
use crate::config::Scheme;

pub fn get_scheme(scheme: Scheme) -> &'static dyn WebhookScheme {
    match scheme {
        Scheme::Muse => &muse::Muse,
        Scheme::Github => &github::Github,
        Scheme::Standard => &standard::Standard,
    }
}
