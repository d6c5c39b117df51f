//! Timing contenders side by side.

use std::fmt::Debug;
use std::hint::black_box;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

pub const ROUND: usize = 1000;
/// A contest lasts at least the first of these. It goes through every key, unless that takes longer than the second.
const DURATIONS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

pub trait Answer: Copy + Default + PartialEq + Debug + 'static {}
impl<T: Copy + Default + PartialEq + Debug + 'static> Answer for T {}

/// Answers for one round of keys.
type Work<'a, A> = Box<dyn FnMut(&[&[u8]], &mut [A]) + 'a>;
type Loop<A> = Box<dyn Fn(&[&[u8]], &mut [A])>;
pub type Call<'a, A> = dyn Fn(&[u8]) -> A + 'a;

/// Another way to answer for one key.
pub struct Peer<A> {
    pub name: String,
    pub call: Rc<Call<'static, A>>,
    /// A loop into which the call is inlined.
    each: Loop<A>,
}

impl<A: Answer> Peer<A> {
    pub fn new(name: impl Into<String>, call: impl Fn(&[u8]) -> A + 'static) -> Self {
        let call = Rc::new(call);
        let inlined = Rc::clone(&call);
        Self { name: name.into(), call, each: Box::new(move |keys, answers| call_each(keys, answers, &*inlined)) }
    }

    pub fn inlined(&self) -> Contender<'_, A> {
        Contender::batch(&self.name, &*self.each)
    }

    /// As it would be called in a shared library.
    pub fn behind_pointer(&self) -> Contender<'_, A> {
        Contender::call(&self.name, &*self.call)
    }
}

#[inline(always)]
fn call_each<A>(keys: &[&[u8]], answers: &mut [A], call: impl Fn(&[u8]) -> A) {
    keys.iter().zip(answers).for_each(|(key, answer)| *answer = call(key));
}

pub struct Contender<'a, A> {
    name: &'a str,
    work: Work<'a, A>,
    fastest: Duration,
}

impl<'a, A: Answer> Contender<'a, A> {
    pub fn batch(name: &'a str, work: impl FnMut(&[&[u8]], &mut [A]) + 'a) -> Self {
        Self { name, work: Box::new(work), fastest: Duration::MAX }
    }

    pub fn call(name: &'a str, call: impl Fn(&[u8]) -> A + 'a) -> Self {
        Self::batch(name, move |keys, answers| call_each(keys, answers, &call))
    }

    /// Puts each key together from two parts, as formatting does, and routes it at once. The copy is timed too.
    pub fn call_on_fresh_key(name: &'a str, call: &'a Call<'a, A>) -> Self {
        let mut fresh = Vec::new();
        Self::batch(name, move |keys, answers| {
            for (key, answer) in keys.iter().zip(answers) {
                let (prefix, rest) = key.split_at(key.len().min("user:".len()));
                fresh.clear();
                fresh.extend_from_slice(prefix);
                fresh.extend_from_slice(rest);
                *answer = call(&fresh);
            }
        })
    }

    fn run(&mut self, keys: &[&[u8]], answers: &mut [A]) {
        let (long_start, start) = ((keys.len() > ROUND).then(processor_time), Instant::now());
        (self.work)(black_box(keys), black_box(answers));
        self.fastest = self.fastest.min(long_start.map_or_else(|| start.elapsed(), |start| processor_time() - start));
    }
}

/// The time that this thread has run for: the clock for work so long that other programs interrupt every round.
pub fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// What is being timed, and on which keys.
#[derive(Clone, Copy)]
pub struct Contest<'a> {
    pub interface: &'a str,
    pub case: &'a str,
    pub nodes: usize,
    pub workload: &'a str,
    pub keys: &'a [&'a [u8]],
    /// How many keys are timed at once.
    pub round: usize,
    /// Whether the peer leaves it to chance which of two nodes keeps a point that both have.
    pub unstable_ties: bool,
}

impl Contest<'_> {
    /// Prints a line for each of ours, named by its mode, against each peer. Fails if any two answers differ.
    pub fn run<'a, A: Answer>(
        &self,
        mut contenders: Vec<Contender<'a, A>>,
        peers: impl IntoIterator<Item = Contender<'a, A>>,
    ) -> Result<()> {
        let ours = contenders.len();
        contenders.extend(peers);
        let mut answers = vec![vec![A::default(); self.round]; contenders.len()];
        let (rounds, start) = (self.keys.chunks_exact(self.round), Instant::now());
        for (number, keys) in rounds.clone().cycle().enumerate() {
            if number >= 3 && start.elapsed() > DURATIONS[usize::from(number < rounds.len())] {
                break;
            }
            // Whoever goes first brings the keys into the cache, so they take turns.
            for turn in 0..contenders.len() {
                let index = (number + turn) % contenders.len();
                contenders[index].run(keys, &mut answers[index]);
            }
            for (index, found) in answers.iter().enumerate() {
                // Ties decide a few keys in 100,000.
                let allowed = if self.unstable_ties && index >= ours { self.round / 250 } else { 0 };
                let differing = (0..self.round).filter(|&at| found[at] != answers[0][at]).nth(allowed);
                let names = [contenders[0].name, contenders[index].name];
                let detail = differing.map(|at| (keys[at].escape_ascii().to_string(), [answers[0][at], found[at]]));
                ensure!(
                    detail.is_none(),
                    "{} {}, {} nodes: {names:?} differ: {detail:?}",
                    self.interface,
                    self.case,
                    self.nodes
                );
            }
        }
        let (ours, peers) = contenders.split_at(ours);
        let per_key = |contender: &Contender<A>| contender.fastest.as_nanos() as f64 / self.round as f64;
        for (ours, peer) in ours.iter().flat_map(|ours| peers.iter().map(move |peer| (ours, peer))) {
            let timing = json!({
                "interface": self.interface, "case": self.case, "nodes": self.nodes, "workload": self.workload,
                "mode": ours.name, "ours_ns": per_key(ours), "peer": peer.name, "peer_ns": per_key(peer),
            });
            println!("{timing}");
        }
        Ok(())
    }
}
