//! A list that a connector reads: each new item becomes one observation.

mod details;
mod gap;
mod identity;
mod item;
mod listing;
mod pages;
mod pagination;
mod poll;

pub(super) use poll::poll_feed;
