//! A request, and what its stages have established about it.

use std::sync::Arc;

use http::Method;

use super::denial::Denial;
use super::snapshot::PolicySnapshot;
use crate::connector::{Connector, Route};
use crate::protocol::{Class, Head, Request, ScanResult};

/// Each stage owns one, so that a denial at any stage is audited with all that was known.
pub struct RequestContext<'a> {
    /// The state that the request is routed and evaluated under.
    pub(super) snapshot: &'a Arc<PolicySnapshot>,
    pub(super) head: Head,
    pub(super) is_websocket: bool,
    pub(super) connector: Option<&'a Connector>,
    /// `None` for a request that goes out with no credential, to a host that isn't the connector's own.
    pub(super) route: Option<&'a Route>,
    pub(super) has_surrogate: bool,
    /// The user wrote the host's name out, so it may resolve to a private address.
    pub(super) is_declared: bool,
    pub(super) class: Class,
    pub(super) operation: String,
    /// Of the whole body, if its classification needed that.
    pub(super) scan: Option<Box<ScanResult>>,
}

impl<'a> RequestContext<'a> {
    pub(super) fn new(snapshot: &'a Arc<PolicySnapshot>, head: Head) -> Self {
        let class = if matches!(head.method, Method::GET | Method::HEAD) { Class::Read } else { Class::Write };
        Self {
            snapshot,
            head,
            is_websocket: false,
            connector: None,
            route: None,
            has_surrogate: false,
            is_declared: false,
            class,
            operation: String::new(),
            scan: None,
        }
    }

    /// Also for a download host or an issued URL.
    pub fn get_connector(&self) -> Option<&'a Connector> {
        self.connector
    }

    /// The connector and route, if the request is for a connector's own API.
    pub fn get_api(&self) -> Option<(&'a Connector, &'a Route)> {
        self.connector.zip(self.route)
    }

    /// The request as inspectors see it, if it is for a connector's own API.
    pub fn to_request(&self) -> Option<Request<'_>> {
        self.get_api().map(|(connector, route)| self.head.to_request(connector, route))
    }

    pub fn get_class(&self) -> Class {
        self.class
    }

    pub fn get_operation(&self) -> &str {
        &self.operation
    }

    pub(super) fn get_connector_name(&self) -> &'a str {
        self.connector.map_or("egress", |connector| &connector.name)
    }

    pub(super) fn deny(self, denial: Denial) -> Denied<'a> {
        Denied { context: Box::new(self), denial }
    }
}

/// A request that won't be sent.
#[must_use]
pub struct Denied<'a> {
    pub(super) context: Box<RequestContext<'a>>,
    pub(super) denial: Denial,
}

impl<'a> Denied<'a> {
    pub fn get_context(&self) -> &RequestContext<'a> {
        &self.context
    }
}
