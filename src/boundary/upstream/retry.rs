//! Why a request got no response, and whether it can be sent again.

use std::error::Error;

use http::Request;

use crate::boundary::in_flight::Upload;

pub struct SendFailure {
    pub cause: Box<dyn Error + Send + Sync>,
    pub retry: Retry,
}

/// Whether a failed request may be sent on a new connection.
pub enum Retry {
    Unsent(Box<Request<Upload>>),
    /// The service states that it has not acted on the request.
    Unprocessed,
    /// The service may have acted on it.
    IfRead,
    Never,
}
