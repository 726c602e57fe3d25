//! WebSockets: a verdict on the client's inference messages, and scrubbing of the service's frames.

mod messages;
mod relay;

pub use messages::MessageForwarder;
pub use relay::switch_protocols;
