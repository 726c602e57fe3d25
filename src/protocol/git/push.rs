//! The commands that open a push, and the report that declines them.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::GzDecoder;
use http::HeaderMap;
use http::header::CONTENT_ENCODING;

/// Room for some ten thousand refs.
pub(super) const MAX_COMMANDS: usize = 1 << 20;
/// Of a repository's or a ref's name, which each operation repeats.
pub(super) const MAX_NAME: usize = 512;

/// What fits a packet of the smaller of git's two side bands.
const MAX_BAND_CHUNK: usize = 995;

/// The commands that open a push.
#[derive(Debug, Default, PartialEq)]
pub struct Push {
    pub updates: Vec<Update>,
    pub capabilities: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Update {
    pub reference: String,
    /// Object ids. All zeros stand for none.
    pub old: String,
    pub new: String,
    pub deletes: bool,
}

impl Push {
    pub fn has_capability(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|own| own.starts_with(capability))
    }
}

/// The commands at the start of a `git-receive-pack` body, which may be compressed.
pub fn parse_push(headers: &HeaderMap, bytes: &[u8]) -> Option<Push> {
    let encodings: Vec<_> = headers.get_all(CONTENT_ENCODING).iter().map(|value| value.as_bytes()).collect();
    let bytes = match encodings[..] {
        [] => Cow::Borrowed(&bytes[..bytes.len().min(MAX_COMMANDS)]),
        [b"gzip" | b"x-gzip"] => {
            let mut inflated = Vec::new();
            // Only the start of the stream may be here. If the commands are cut short, parsing them fails.
            let _ = GzDecoder::new(bytes).take(MAX_COMMANDS as u64).read_to_end(&mut inflated);
            Cow::Owned(inflated)
        }
        _ => return None,
    };
    parse_commands(&bytes)
}

/// Parses pkt-lines up to the first flush.
pub fn parse_commands(bytes: &[u8]) -> Option<Push> {
    split_commands(bytes).map(|(push, _)| push)
}

/// Also returns what follows the flush.
pub(super) fn split_commands(mut bytes: &[u8]) -> Option<(Push, &[u8])> {
    let mut push = Push::default();
    loop {
        let mut length = [0; 2];
        hex::decode_to_slice(bytes.get(..4)?, &mut length).ok()?;
        let length = usize::from(u16::from_be_bytes(length));
        if length == 0 {
            return Some((push, &bytes[4..]));
        }
        let line = str::from_utf8(bytes.get(4..length)?).ok()?;
        bytes = &bytes[length..];
        let line = line.strip_suffix('\n').unwrap_or(line);
        let (command, capabilities) = line.split_once('\0').unwrap_or((line, ""));
        push.capabilities.extend(capabilities.split_whitespace().map(String::from));
        match command.splitn(4, ' ').collect::<Vec<_>>()[..] {
            ["shallow", id] if is_object_id(id) => {}
            [old, new, reference]
                if is_object_id(old) && old.len() == new.len() && is_object_id(new) && is_ref(reference) =>
            {
                let deletes = new.bytes().all(|digit| digit == b'0');
                push.updates.push(Update { reference: reference.into(), old: old.into(), new: new.into(), deletes });
            }
            _ => return None,
        }
    }
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_ref(name: &str) -> bool {
    name.starts_with("refs/")
        && name.len() <= MAX_NAME
        && !name.contains(|c: char| c.is_control() || "~^:?*[\\".contains(c))
        && name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

/// What `git receive-pack` answers when a hook declines every ref.
pub fn render_report(push: &Push, reason: &str, advice: Option<&str>) -> Vec<u8> {
    let packet = |payload: &[u8]| [format!("{:04x}", payload.len() + 4).as_bytes(), payload].concat();
    let declined = push.updates.iter().map(|update| format!("ng {} {reason}\n", update.reference));
    let lines = std::iter::once("unpack ok\n".to_owned()).chain(declined);
    let status: Vec<u8> = lines.flat_map(|line| packet(line.as_bytes())).chain(*b"0000").collect();
    if !push.has_capability("side-band") {
        return status;
    }
    let advice = advice.map(|advice| format!("{advice}\n")).unwrap_or_default();
    let in_band = |band: u8, bytes: &[u8]| -> Vec<u8> {
        bytes.chunks(MAX_BAND_CHUNK).flat_map(|chunk| packet(&[&[band], chunk].concat())).collect()
    };
    [in_band(2, advice.as_bytes()), in_band(1, &status), b"0000".to_vec()].concat()
}
