//! Who a request is from, and whether they have sent too many.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use http::HeaderMap;

use crate::config::{Rate, Webhook};

/// The limiter remembers between one and two times this many senders: those heard from last.
const GENERATION: usize = 16_384;

/// An IPv4 address, or the /64 of an IPv6 one, since one machine commonly has all of that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sender(IpAddr);

impl Sender {
    pub fn at(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }

    /// Each proxy appends the address that it saw, so the list is true from its end to the first stranger.
    pub fn behind_proxies(peer: IpAddr, headers: &HeaderMap, webhook: &Webhook) -> Self {
        let lines = headers.get_all("x-forwarded-for").iter().rev();
        let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')).map(hop_address);
        let mut address = peer.to_canonical();
        while webhook.trusts_proxy(address)
            && let Some(Some(earlier)) = hops.next()
        {
            address = earlier.to_canonical();
        }
        Self::at(address)
    }
}

fn hop_address(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()))
}

/// For each path and sender, when their allowance will be whole again. It runs on the monotonic clock.
#[derive(Default)]
pub struct Limiter {
    recent: HashMap<(String, Sender), Allowance>,
    older: HashMap<(String, Sender), Allowance>,
}

struct Allowance {
    whole_at: Instant,
    /// What it was spent under. Another rate starts afresh.
    rate: Rate,
}

impl Limiter {
    /// Counts a request, or says how long its sender must wait.
    pub fn admit(&mut self, path: &str, sender: Sender, rate: Rate, now: Instant) -> Result<(), Duration> {
        let key = (path.to_owned(), sender);
        let known = self.recent.remove(&key).or_else(|| self.older.remove(&key)).filter(|known| known.rate == rate);
        let debt = known.map_or(Duration::ZERO, |known| known.whole_at.saturating_duration_since(now));
        let cost = rate.per.0 / rate.count;
        let wait = (debt + cost).saturating_sub(cost * rate.count.div_ceil(2));
        if self.recent.len() >= GENERATION {
            self.older = std::mem::take(&mut self.recent);
        }
        let whole_at = now + if wait.is_zero() { debt + cost } else { debt };
        self.recent.insert(key, Allowance { whole_at, rate });
        if wait.is_zero() { Ok(()) } else { Err(wait) }
    }

    /// Uncounts a request that was admitted.
    pub fn refund(&mut self, path: &str, sender: Sender) {
        if let Some(Allowance { whole_at, rate }) = self.recent.get_mut(&(path.to_owned(), sender)) {
            *whole_at = whole_at.checked_sub(rate.per.0 / rate.count).unwrap_or(*whole_at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sender(address: &str) -> Sender {
        Sender::at(address.parse().unwrap())
    }

    #[test]
    fn the_default_is_sixty_at_once_and_two_a_second() {
        let (mut limiter, start) = (Limiter::default(), Instant::now());
        let mut admitted = |seconds| {
            let now = start + Duration::from_secs(seconds);
            (0..500).filter(|_| limiter.admit("a", sender("192.0.2.1"), Webhook::RATE_LIMIT, now).is_ok()).count()
        };
        assert_eq!([admitted(0), admitted(1), admitted(11), admitted(3600)], [60, 2, 20, 60]);
    }

    #[test]
    fn many_addresses_neither_grow_it_nor_free_a_flooder() {
        let (mut limiter, now, rate) = (Limiter::default(), Instant::now(), "2/h".parse().unwrap());
        assert!(limiter.admit("a", sender("192.0.2.1"), rate, now).is_ok());
        for address in 0..4 * GENERATION as u32 {
            assert!(limiter.admit("a", Sender::at(address.to_be_bytes().into()), rate, now).is_ok());
            assert!(address % 1000 != 0 || limiter.admit("a", sender("192.0.2.1"), rate, now).is_err());
        }
        assert!(limiter.recent.len() + limiter.older.len() <= 2 * GENERATION);
    }

    #[test]
    fn one_machine_is_one_sender() {
        assert_eq!(sender("2001:db8::1"), sender("2001:db8::ffff:2"));
        assert_ne!(sender("2001:db8::1"), sender("2001:db8:0:1::1"));
        assert_eq!(sender("::ffff:192.0.2.1"), sender("192.0.2.1"));
        assert_ne!(sender("::ffff:192.0.2.1"), sender("::ffff:192.0.2.2"));
    }
}
