//! The sizes of connection buffers and HTTP/2 windows.

/// The most that one connection buffers in each direction.
pub const BUFFER: usize = 256 * 1024;
/// For a request's or a response's first line and headers.
pub const MAX_HEAD: usize = 128 * 1024;
/// What each of a client's streams can buffer outside the body budget.
pub const CLIENT_STREAM_WINDOW: u32 = 512 * 1024;
/// Many streams' worth, so that a few stalled ones don't stop the rest.
pub const CLIENT_CONNECTION_WINDOW: u32 = 128 << 20;
