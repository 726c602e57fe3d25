//! muse gives an AI agent real accounts without giving it their credentials.
//!
//! `docs/architecture.md` says what each module is for, and which modules it may import.

pub mod apply;
pub mod audit;
pub mod boundary;
pub mod catalog;
pub mod cli;
pub mod client;
pub mod config;
pub mod connector;
pub mod credential;
pub mod diagnostics;
pub mod doctor;
pub mod enrollment;
pub mod error;
pub mod extract;
pub mod fs;
pub mod integrations;
pub mod openapi;
pub mod pattern;
pub mod process;
pub mod protocol;
pub mod sandbox;
pub mod secret;
pub mod sentinel;
pub mod session;
pub mod store;
pub mod sync;
pub mod text;
pub mod tls;
pub mod url;
pub mod vault;
