//! What the Linux back ends share: the seccomp filter, its broker, and the process tree.

pub mod broker;
pub mod filter;
pub mod listeners;
pub mod syscalls;
pub mod tree;
