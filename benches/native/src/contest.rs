//! Timing contenders side by side.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::json;

pub const ROUND: usize = 1000;
/// How long a contest goes on, after the pass that checks every key.
const DURATION: Duration = Duration::from_millis(150);

/// Routes one round of keys.
type Work<'a, Answer> = Box<dyn FnMut(&[&[u8]; ROUND], &mut [Answer; ROUND]) + 'a>;

pub struct Contender<'a, Answer> {
    name: &'a str,
    work: Work<'a, Answer>,
    fastest: Duration,
}

impl<'a, Answer> Contender<'a, Answer> {
    pub fn batch(name: &'a str, work: impl FnMut(&[&[u8]; ROUND], &mut [Answer; ROUND]) + 'a) -> Self {
        Self { name, work: Box::new(work), fastest: Duration::MAX }
    }

    pub fn call(name: &'a str, route: impl Fn(&[u8]) -> Answer + 'a) -> Self {
        Self::batch(name, move |keys, answers| keys.iter().zip(answers).for_each(|(key, answer)| *answer = route(key)))
    }

    /// Puts each key together from two parts, as formatting does, and routes it at once. The copy is timed too.
    pub fn call_on_fresh_key(name: &'a str, route: impl Fn(&[u8]) -> Answer + 'a) -> Self {
        let mut fresh = Vec::new();
        Self::batch(name, move |keys, answers| {
            for (key, answer) in keys.iter().zip(answers) {
                let (prefix, rest) = key.split_at(key.len().min("user:".len()));
                fresh.clear();
                fresh.extend_from_slice(prefix);
                fresh.extend_from_slice(rest);
                *answer = route(&fresh);
            }
        })
    }

    fn run(&mut self, keys: &[&[u8]; ROUND], answers: &mut [Answer; ROUND]) {
        let start = Instant::now();
        (self.work)(black_box(keys), black_box(answers));
        self.fastest = self.fastest.min(start.elapsed());
    }

    fn nanoseconds_per_key(&self) -> f64 {
        self.fastest.as_nanos() as f64 / ROUND as f64
    }
}

/// What is being timed, and on which keys.
pub struct Contest<'a> {
    pub interface: &'a str,
    pub case: &'a str,
    pub workload: &'a str,
    pub keys: &'a [&'a [u8]],
}

impl Contest<'_> {
    /// Prints a line for each of ours, named by its mode, against each peer. Fails if any two answers differ.
    pub fn run<'a, Answer: Copy + Default + PartialEq + std::fmt::Display>(
        &self,
        mut contenders: Vec<Contender<'a, Answer>>,
        peers: Vec<Contender<'a, Answer>>,
    ) -> Result<()> {
        let ours = contenders.len();
        contenders.extend(peers);
        let mut answers = vec![[Answer::default(); ROUND]; contenders.len()];
        let rounds = self.keys.as_chunks::<ROUND>().0;
        let mut deadline = None;
        for (number, keys) in rounds.iter().cycle().enumerate() {
            if number >= rounds.len() && *deadline.get_or_insert(Instant::now() + DURATION) < Instant::now() {
                break;
            }
            // Whoever goes first brings the keys into the cache, so they take turns.
            for turn in 0..contenders.len() {
                let index = (number + turn) % contenders.len();
                contenders[index].run(keys, &mut answers[index]);
            }
            for (contender, found) in contenders.iter().zip(&answers) {
                if let Some(at) = (0..ROUND).find(|&at| found[at] != answers[0][at]) {
                    let (key, first) = (keys[at].escape_ascii(), contenders[0].name);
                    let Self { interface, case, .. } = self;
                    bail!(
                        "{interface} {case} of {key}: {first} gave {}, {} {}",
                        answers[0][at],
                        contender.name,
                        found[at]
                    );
                }
            }
        }
        let (ours, peers) = contenders.split_at(ours);
        for (ours, peer) in ours.iter().flat_map(|ours| peers.iter().map(move |peer| (ours, peer))) {
            let timing = json!({
                "interface": self.interface, "case": self.case, "mode": ours.name, "workload": self.workload,
                "ours_ns": ours.nanoseconds_per_key(), "peer": peer.name, "peer_ns": peer.nanoseconds_per_key(),
            });
            println!("{timing}");
        }
        Ok(())
    }
}
