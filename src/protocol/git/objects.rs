//! The objects of a push: those in the start of its pack, and those that a local repository has.
//!
//! The agent wrote both. Each object is looked up by the hash of its content, so neither can stand in for another.

use std::collections::HashMap;
use std::io::Read;
use std::rc::Rc;

use flate2::bufread::ZlibDecoder;
use ring::digest::{Algorithm, Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};

pub const MAX_OBJECT_BYTES: usize = 16 << 20;
/// Of all objects together.
const MAX_TOTAL_BYTES: usize = 128 << 20;
/// By their type number in a pack.
const KIND_NAMES: [&str; 5] = ["", "commit", "tree", "blob", "tag"];
const OFFSET_DELTA: u8 = 6;
const REFERENCE_DELTA: u8 = 7;
const PACK_HEADER_BYTES: usize = 12;

pub struct Object {
    /// `commit`, `tree`, `blob` or `tag`.
    pub kind: String,
    pub data: Vec<u8>,
}

/// Reads the local object with a hexadecimal id.
pub type ObjectLoader<'a> = &'a mut dyn FnMut(&str) -> Option<Object>;

pub struct ObjectStore<'a> {
    algorithm: &'static Algorithm,
    packed: HashMap<String, Rc<Object>>,
    load_local: ObjectLoader<'a>,
    remaining_bytes: usize,
    /// No commit of the pack was cut off.
    has_all_commits: bool,
}

impl<'a> ObjectStore<'a> {
    /// `pack` may be truncated. `id_length` is the number of digits in an object id.
    pub fn new(pack: &[u8], id_length: usize, load_local: ObjectLoader<'a>) -> Self {
        let algorithm = if id_length == 64 { &SHA256 } else { &SHA1_FOR_LEGACY_USE_ONLY };
        let mut store = Self {
            algorithm,
            packed: HashMap::new(),
            load_local,
            remaining_bytes: MAX_TOTAL_BYTES,
            has_all_commits: false,
        };
        store.has_all_commits = store.read_pack(pack).is_some() || store.packed.values().any(|it| it.kind == "tree");
        store
    }

    pub fn is_packed(&self, id: &str) -> bool {
        self.packed.contains_key(id)
    }

    pub fn has_all_commits(&self) -> bool {
        self.has_all_commits
    }

    /// The length of an object id in a tree.
    pub fn get_id_bytes(&self) -> usize {
        self.algorithm.output_len()
    }

    pub fn find_object(&mut self, id: &str) -> Option<Rc<Object>> {
        if let Some(object) = self.packed.get(id) {
            return Some(object.clone());
        }
        let is_valid = id.len() == 2 * self.get_id_bytes() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let object = (is_valid && self.remaining_bytes > 0).then(|| (self.load_local)(id))??;
        self.reserve_bytes(object.data.len())?;
        (self.compute_id(&object) == id).then(|| Rc::new(object))
    }

    fn reserve_bytes(&mut self, byte_count: usize) -> Option<()> {
        self.remaining_bytes = self.remaining_bytes.saturating_sub(byte_count);
        (self.remaining_bytes > 0).then_some(())
    }

    fn compute_id(&self, object: &Object) -> String {
        let mut context = Context::new(self.algorithm);
        context.update(format!("{} {}\0", object.kind, object.data.len()).as_bytes());
        context.update(&object.data);
        hex::encode(context.finish())
    }

    /// Stops at the first entry that is truncated or too large. git writes commits first, and blobs last.
    fn read_pack(&mut self, pack: &[u8]) -> Option<()> {
        let object_count = u32::from_be_bytes(*pack.strip_prefix(b"PACK")?.get(4..)?.first_chunk()?);
        let (mut rest, mut by_offset) = (pack.get(PACK_HEADER_BYTES..)?, HashMap::<usize, Rc<Object>>::new());
        for _ in 0..object_count {
            let (offset, type_number) = (pack.len() - rest.len(), rest.first()? >> 4 & 7);
            // The type and the size. zlib marks the end by itself.
            read_size(&mut rest)?;
            let base = match type_number {
                OFFSET_DELTA => by_offset.get(&offset.checked_sub(read_offset(&mut rest)?)?).cloned(),
                REFERENCE_DELTA => self.find_object(&hex::encode(rest.split_off(..self.get_id_bytes())?)),
                _ => None,
            };
            let mut data = Vec::new();
            ZlibDecoder::new(&mut rest).take(MAX_OBJECT_BYTES as u64).read_to_end(&mut data).ok()?;
            self.reserve_bytes(data.len()).filter(|()| data.len() < MAX_OBJECT_BYTES)?;
            let object = match (KIND_NAMES.get(usize::from(type_number)), base) {
                (Some(kind), _) => Object { kind: kind.to_string(), data },
                (None, Some(base)) => Object { kind: base.kind.clone(), data: apply_delta(&base.data, &data)? },
                (None, None) => continue,
            };
            self.reserve_bytes(object.data.len())?;
            let object = Rc::new(object);
            self.packed.insert(self.compute_id(&object), object.clone());
            by_offset.insert(offset, object);
        }
        Some(())
    }
}

/// A little-endian number in groups of seven bits.
fn read_size(bytes: &mut &[u8]) -> Option<usize> {
    let mut size = 0;
    for shift in (0..usize::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        size |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(size);
        }
    }
    None
}

/// The distance back to a delta's base.
fn read_offset(bytes: &mut &[u8]) -> Option<usize> {
    let mut offset = 0_usize;
    loop {
        let byte = *bytes.split_off_first()?;
        offset |= usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(offset);
        }
        offset = offset.checked_add(1)?.checked_mul(0x80)?;
    }
}

fn apply_delta(base: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    let (_base_size, size) = (read_size(&mut delta)?, read_size(&mut delta).filter(|size| *size < MAX_OBJECT_BYTES)?);
    let mut data = Vec::new();
    while let Some(&opcode) = delta.split_off_first().filter(|_| data.len() <= size) {
        if opcode < 0x80 {
            data.extend(delta.split_off(..usize::from(opcode))?);
            continue;
        }
        // Each bit of `opcode` says whether one byte of the offset (four) and the length (three) is present.
        let mut operands = [0; 8];
        for index in (0..7).filter(|index| opcode >> index & 1 == 1) {
            operands[index] = *delta.split_off_first()?;
        }
        let operands = u64::from_le_bytes(operands);
        let (offset, length) = (operands as u32 as usize, (operands >> 32) as usize);
        data.extend(base.get(offset..)?.get(..if length == 0 { 0x10000 } else { length })?);
    }
    (data.len() == size).then_some(data)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delta_copies_and_inserts_and_must_have_its_declared_size() {
        assert_eq!(apply_delta(b"hello", b"\x05\x05\x91\x01\x03\x02a!").unwrap(), b"ella!");
        assert_eq!(apply_delta(b"hello", b"\x05\x02\x91\x01\x03"), None);
        assert_eq!(apply_delta(b"hello", b"\x05\x09\x91\x01\x09"), None);
    }

    #[test]
    fn a_local_object_counts_only_under_its_own_hash() {
        let mut load_empty_tree = |_: &str| Some(Object { kind: "tree".into(), data: Vec::new() });
        let mut store = ObjectStore::new(b"", 40, &mut load_empty_tree);
        assert!(store.find_object("4b825dc642cb6eb9a060e54bf8d69288fbee4904").is_some());
        assert!(store.find_object(&"1".repeat(40)).is_none());
    }

    proptest::proptest! {
        #[test]
        fn no_pack_or_delta_panics(bytes: Vec<u8>) {
            apply_delta(b"base", &bytes);
            let mut load_nothing = |_: &str| None;
            let store = ObjectStore::new(&[b"PACK\0\0\0\x02\0\0\0\x09", &bytes[..]].concat(), 40, &mut load_nothing);
            assert!(store.packed.len() <= 9);
        }
    }
}
