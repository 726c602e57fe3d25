//! HTTP/2 connections to services. They use h2 directly, because hyper can't resize a window or send a single ping.

mod body;
mod connection;
mod liveness;
mod window;

pub use body::Http2Body;
pub use connection::Http2Sender;
pub use window::WindowBudget;
