// One function makes the payloads of every standard collection, of 1,000 bytes each.
// It is built without optimisation, and with Rust 1.63 too.
#![allow(dead_code)]
use std::collections::{BTreeMap, HashMap, LinkedList, VecDeque};
use std::sync::{Arc, Mutex, RwLock};

struct Payload([u8; 1000]);

struct Session {
    reply: Box<Payload>,
}

#[derive(Default)]
struct State {
    in_vec: Vec<Box<Payload>>,
    in_deque: VecDeque<Box<Payload>>,
    in_list: LinkedList<Box<Payload>>,
    in_hash_map: HashMap<u32, Session>,
    in_small_map: HashMap<u8, Session>,
    in_tree: BTreeMap<u32, Session>,
    in_slice: Box<[Session]>,
    shared: Option<Arc<RwLock<Session>>>,
}

static STATE: Mutex<Option<State>> = Mutex::new(None);

#[inline(never)]
fn make_payload() -> Box<Payload> {
    Box::new(Payload([1; 1000]))
}

fn session() -> Session {
    Session { reply: make_payload() }
}

#[inline(never)]
fn lose_sessions() {
    let mut sessions = Vec::new();
    for _ in 0..3 {
        sessions.push((0u64, 0u32));
    }
    std::mem::forget(sessions);
}

fn main() {
    for _ in 0..10 {
        lose_sessions();
    }
    let mut guard = STATE.lock().unwrap();
    let state = guard.get_or_insert_with(Default::default);
    state.in_vec.extend((0..3).map(|_| make_payload()));
    state.in_deque.extend((0..4).map(|_| make_payload()));
    state.in_list.extend((0..5).map(|_| make_payload()));
    state.in_hash_map.extend((0..600).map(|key| (key, session())));
    state.in_small_map.extend((0..2).map(|key| (key, session())));
    state.in_tree.extend((0..700).map(|key| (key, session())));
    state.in_slice = (0..8).map(|_| session()).collect();
    state.shared = Some(Arc::new(RwLock::new(session())));
}
