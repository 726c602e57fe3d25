//! A request body as it arrives. It takes bounded memory at any length, since its sender isn't authenticated yet.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, MAX_TAG_LEN, NONCE_LEN, Nonce, UnboundKey};
use ring::error::Unspecified;
use ring::rand::{self, SystemRandom};

/// The most that stays in memory. Each full block before the last goes to disk.
const BLOCK_BYTES: usize = 256 * 1024;

pub struct Spool {
    directory: PathBuf,
    last_block: Vec<u8>,
    file: Option<Box<BlockFile>>,
}

/// An unlinked file. The body isn't scrubbed yet, so it is encrypted with a key that exists only in memory.
struct BlockFile {
    file: File,
    key: LessSafeKey,
    block_count: usize,
}

impl Spool {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, last_block: Vec::new(), file: None }
    }

    pub fn byte_count(&self) -> usize {
        self.file.as_ref().map_or(0, |file| file.block_count) * BLOCK_BYTES + self.last_block.len()
    }

    /// It copies: a body kept as its chunks could pin a whole read buffer with each byte.
    pub fn append(&mut self, mut chunk: &[u8]) -> io::Result<()> {
        while !chunk.is_empty() {
            if self.last_block.len() == BLOCK_BYTES {
                self.flush_block()?;
            }
            let length = self.last_block.len();
            let (part, rest) = chunk.split_at(chunk.len().min(BLOCK_BYTES - length));
            // Doubling from any other capacity would overshoot `BLOCK_BYTES`, on every open connection.
            self.last_block.reserve_exact((length + part.len()).next_power_of_two() - length);
            self.last_block.extend_from_slice(part);
            chunk = rest;
        }
        Ok(())
    }

    pub fn into_bytes(self) -> io::Result<Vec<u8>> {
        let byte_count = self.byte_count();
        let Some(mut blocks) = self.file else { return Ok(self.last_block) };
        let (mut bytes, mut sealed) = (Vec::with_capacity(byte_count), vec![0; BLOCK_BYTES + MAX_TAG_LEN]);
        blocks.file.rewind()?;
        for index in 0..blocks.block_count {
            blocks.file.read_exact(&mut sealed)?;
            let block = blocks.key.open_in_place(make_nonce(index), Aad::empty(), &mut sealed);
            bytes.extend_from_slice(block.map_err(convert_error)?);
        }
        bytes.extend_from_slice(&self.last_block);
        Ok(bytes)
    }

    fn flush_block(&mut self) -> io::Result<()> {
        let blocks = match &mut self.file {
            Some(blocks) => blocks,
            absent => {
                let secret: [u8; 32] = rand::generate(&SystemRandom::new()).map_err(convert_error)?.expose();
                let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &secret).map_err(convert_error)?);
                absent.insert(Box::new(BlockFile {
                    file: tempfile::tempfile_in(&self.directory)?,
                    key,
                    block_count: 0,
                }))
            }
        };
        let nonce = make_nonce(blocks.block_count);
        let tag = blocks.key.seal_in_place_separate_tag(nonce, Aad::empty(), &mut self.last_block);
        let tag = tag.map_err(convert_error)?;
        blocks.file.write_all(&self.last_block)?;
        blocks.file.write_all(tag.as_ref())?;
        blocks.block_count += 1;
        self.last_block.clear();
        Ok(())
    }
}

/// Each file has its own key, so a block's index is unique.
fn make_nonce(index: usize) -> Nonce {
    let mut nonce = [0; NONCE_LEN];
    nonce[..8].copy_from_slice(&(index as u64).to_le_bytes());
    Nonce::assume_unique_for_key(nonce)
}

fn convert_error(_: Unspecified) -> io::Error {
    io::Error::other("the encryption of the temporary file failed")
}
