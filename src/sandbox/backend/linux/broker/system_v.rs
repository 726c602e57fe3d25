//! System V shared memory, semaphores and message queues with private keys, as in an IPC namespace.
//!
//! The broker creates each object, and lets a call proceed only with the id of such an object.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use libc::{IPC_CREAT, IPC_EXCL, IPC_PRIVATE, IPC_RMID, IPC_SET, IPC_STAT, c_long};
use rustix::io::{Errno, Result};

use super::call::{Answer, Call, Outcome, convert_result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectKind {
    Segment,
    SemaphoreSet,
    MessageQueue,
}

impl ObjectKind {
    pub fn from_call_number(number: c_long) -> Option<Self> {
        match number {
            libc::SYS_shmget | libc::SYS_shmat | libc::SYS_shmctl => Some(Self::Segment),
            libc::SYS_semget | libc::SYS_semop | libc::SYS_semtimedop | libc::SYS_semctl => Some(Self::SemaphoreSet),
            libc::SYS_msgget | libc::SYS_msgsnd | libc::SYS_msgrcv | libc::SYS_msgctl => Some(Self::MessageQueue),
            _ => None,
        }
    }

    fn remove_object(self, id: i32) -> Result<()> {
        // SAFETY: IPC_RMID reads no memory.
        let result = unsafe {
            match self {
                Self::Segment => libc::shmctl(id, IPC_RMID, std::ptr::null_mut()),
                Self::SemaphoreSet => libc::semctl(id, 0, IPC_RMID),
                Self::MessageQueue => libc::msgctl(id, IPC_RMID, std::ptr::null_mut()),
            }
        };
        convert_result(result).map(drop)
    }

    /// Excludes the commands that take an index into the machine's table in place of an id, such as `SHM_STAT`.
    fn allows_command(self, command: i32) -> bool {
        matches!(command, IPC_SET | IPC_STAT)
            || self == Self::SemaphoreSet && (libc::GETPID..=libc::SETALL).contains(&command)
    }
}

/// The key and the size of each object, by kind and id.
type Objects = BTreeMap<(ObjectKind, i32), (i32, u64)>;

#[derive(Clone, Default)]
pub struct SystemVObjects(Arc<Mutex<Objects>>);

impl SystemVObjects {
    pub fn handle_call(&self, call: &Call, kind: ObjectKind) -> Outcome {
        let mut objects = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let id = call.get_int(0);
        let command = match call.number {
            libc::SYS_shmget => return get_object(&mut objects, call, kind, call.arguments[1], call.get_int(2)),
            libc::SYS_semget => return get_object(&mut objects, call, kind, call.get_int(1) as u64, call.get_int(2)),
            libc::SYS_msgget => return get_object(&mut objects, call, kind, 0, call.get_int(1)),
            _ if !objects.contains_key(&(kind, id)) => return Err(Errno::INVAL),
            libc::SYS_shmctl | libc::SYS_msgctl => call.get_int(1),
            libc::SYS_semctl => call.get_int(2),
            _ => return Ok(Answer::Proceed),
        };
        if command == IPC_RMID {
            // The kernel may give this id to another program's object.
            objects.remove(&(kind, id));
            return kind.remove_object(id).map(|()| Answer::Done);
        }
        if kind.allows_command(command) { Ok(Answer::Proceed) } else { Err(Errno::INVAL) }
    }

    /// These objects would otherwise outlive the sandbox.
    pub fn remove_all(&self) {
        for (kind, id) in std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner)).into_keys() {
            let _ = kind.remove_object(id);
        }
    }
}

fn get_object(objects: &mut Objects, call: &Call, kind: ObjectKind, size: u64, flags: i32) -> Outcome {
    let key = call.get_int(0);
    if key != IPC_PRIVATE {
        match objects.iter().find(|((other_kind, _), (other_key, _))| (*other_kind, *other_key) == (kind, key)) {
            Some(_) if flags & IPC_CREAT != 0 && flags & IPC_EXCL != 0 => return Err(Errno::EXIST),
            Some((_, (_, actual_size))) if size > *actual_size => return Err(Errno::INVAL),
            Some(((_, id), _)) => return Ok(Answer::Value((*id).into())),
            None if flags & IPC_CREAT == 0 => return Err(Errno::NOENT),
            None => {}
        }
    }
    // SAFETY: the three calls that reach this function take only numbers.
    let result = unsafe { libc::syscall(call.number, IPC_PRIVATE, call.arguments[1], call.arguments[2]) };
    let id = convert_result(result)?;
    objects.insert((kind, id as i32), (key, size));
    Ok(Answer::Value(id))
}
