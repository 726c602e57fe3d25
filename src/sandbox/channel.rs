//! The messages between muse, the supervisor and the command's process before it starts.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};

use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Message {
    /// Carries the socket of the listener with this index.
    Listener(i32),
    /// Carries the resolver's socket.
    Resolver,
    Ready,
    Start,
    Signal(i32),
    /// The command has stopped. muse may read this late, after the job has gone on, so it sends it back as a question.
    MayHaveStopped,
    /// The answer, if it is still stopped.
    Stopped(i32),
    Exited(i32),
    Killed(i32),
    /// With the `errno` of `exec`.
    NotStarted(i32),
    /// Carries a file that lists the paths of files in which a stored secret has appeared.
    CoverFiles,
    /// Carries a pipe with a note for the user.
    Note,
    /// Like `Note`, but it is printed only if the command fails.
    FailureNote,
    /// The rest of the stream is an error's text.
    Failed,
}

impl Message {
    pub fn encode(self) -> [u8; 5] {
        let (tag, value) = match self {
            Self::Listener(index) => (0, index),
            Self::Resolver => (1, 0),
            Self::Ready => (2, 0),
            Self::Start => (3, 0),
            Self::Signal(signal) => (4, signal),
            Self::Stopped(signal) => (5, signal),
            Self::Exited(status) => (6, status),
            Self::Killed(signal) => (7, signal),
            Self::NotStarted(errno) => (8, errno),
            Self::MayHaveStopped => (9, 0),
            Self::CoverFiles => (10, 0),
            Self::Note => (11, 0),
            Self::FailureNote => (12, 0),
            Self::Failed => (13, 0),
        };
        let [a, b, c, d] = value.to_ne_bytes();
        [tag, a, b, c, d]
    }

    fn decode([tag, value @ ..]: [u8; 5]) -> Self {
        let value = i32::from_ne_bytes(value);
        match tag {
            0 => Self::Listener(value),
            1 => Self::Resolver,
            2 => Self::Ready,
            3 => Self::Start,
            4 => Self::Signal(value),
            5 => Self::Stopped(value),
            6 => Self::Exited(value),
            7 => Self::Killed(value),
            8 => Self::NotStarted(value),
            9 => Self::MayHaveStopped,
            10 => Self::CoverFiles,
            11 => Self::Note,
            12 => Self::FailureNote,
            _ => Self::Failed,
        }
    }
}

pub struct Channel(UnixStream);

impl Channel {
    pub fn create_pair() -> io::Result<(Self, Self)> {
        UnixStream::pair().map(|(one, other)| (Self(one), Self(other)))
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    pub fn send(&self, message: Message, file: Option<BorrowedFd>) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if file.is_some() {
            control.push(SendAncillaryMessage::ScmRights(file.as_slice()));
        }
        retry_on_intr(|| sendmsg(&self.0, &[IoSlice::new(&message.encode())], &mut control, SendFlags::empty()))?;
        Ok(())
    }

    /// Makes the other end's [`Self::receive`] return `error`.
    pub fn send_error(&self, error: &Error) {
        let text = format!("{}\0{}", error.message, error.help.as_deref().unwrap_or_default());
        // If this fails, nobody is left to tell.
        let _ = self.send(Message::Failed, None).and_then(|()| (&self.0).write_all(text.as_bytes()));
        self.close();
    }

    /// The next message. That the other end has gone is an error.
    pub fn receive(&self) -> Result<(Message, Option<OwnedFd>)> {
        let mut frame = [0; 5];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let got =
            retry_on_intr(|| recvmsg(&self.0, &mut [IoSliceMut::new(&mut frame)], &mut control, RecvFlags::WAITALL));
        if !got.is_ok_and(|got| got.bytes == frame.len()) {
            return Err(Error::failed("the sandbox's own process was killed"));
        }
        let file = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        match Message::decode(frame) {
            Message::Failed => Err(self.read_error()),
            message => Ok((message, file.filter(|file| fcntl_setfd(file, FdFlags::CLOEXEC).is_ok()))),
        }
    }

    fn read_error(&self) -> Error {
        let mut text = String::new();
        let _ = (&self.0).read_to_string(&mut text);
        match text.split_once('\0') {
            Some((message, help)) if !help.is_empty() => Error::failed(message).help(help),
            _ => Error::failed(text.trim_end_matches('\0')),
        }
    }

    pub fn close(&self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
