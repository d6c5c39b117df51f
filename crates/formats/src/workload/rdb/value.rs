//! The walk past one value, which can stop wherever the input does and go on later.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::{
    input::{Input, Stop},
    layout::{Element, Part},
    memory::{self, Overheads},
};

/// Where a walk stands. It takes the same memory for a value of any size.
#[derive(Default)]
pub(super) struct Walk {
    /// The lists of parts that are being read, the innermost last.
    lists: Vec<List>,
    /// Bytes to pass over before anything else is read.
    pub unread: u64,
    /// The estimate for the parts so far.
    pub memory: u64,
    /// The slots whose keys this node holds, and does not own yet.
    pub imported: Vec<RangeInclusive<u64>>,
}

struct List {
    parts: &'static [Part],
    next: usize,
    /// How many more times to read it.
    repeats: u64,
}

impl Walk {
    #[inline]
    pub fn is_done(&self) -> bool {
        self.lists.is_empty() && self.unread == 0
    }

    pub fn enter(&mut self, parts: &'static [Part], times: u64) {
        self.lists.extend(times.checked_sub(1).map(|repeats| List { parts, next: 0, repeats }));
    }

    /// Reads to the end of the value. If it stops, `input` is left at the start of a part.
    pub fn resume(&mut self, input: &mut Input<'_>, overheads: &Overheads) -> Result<(), Stop> {
        loop {
            self.unread = input.skip(self.unread);
            if self.unread > 0 {
                return Err(Stop::Incomplete);
            }
            let Some(list) = self.lists.last_mut() else { return Ok(()) };
            if list.next == list.parts.len() {
                if list.repeats == 0 {
                    self.lists.pop();
                    continue;
                }
                list.repeats -= 1;
                list.next = 0;
            }
            let part = list.parts[list.next];
            let mut rest = *input;
            let inner = self.read(part, &mut rest, overheads)?;
            *input = rest;
            self.lists.last_mut().into_iter().for_each(|list| list.next += usize::from(!matches!(inner, Next::Again)));
            if let Next::Enter(parts, times) = inner {
                self.enter(parts, times);
            }
        }
    }

    /// Changes nothing unless the part's head is all there.
    #[inline(always)]
    fn read(&mut self, part: Part, input: &mut Input<'_>, overheads: &Overheads) -> Result<Next, Stop> {
        match part {
            Part::Text => self.text(input)?,
            Part::Lengths(count) => (0..count).try_for_each(|_| input.length().map(drop))?,
            Part::Bytes(count) => self.unread = count.into(),
            Part::Group(parts) => return Ok(Next::Enter(parts, 1)),
            Part::Each(element, parts) => {
                let count = input.length()?;
                self.add(count.saturating_mul(overheads.element(element)));
                return Ok(Next::Enter(parts, count));
            }
            // The three highest lengths stand for NaN and the infinities.
            Part::TextScore => self.unread = Some(input.byte()?).filter(|&length| length < 253).unwrap_or(0).into(),
            Part::ModuleFields => return self.module_field(input),
            Part::Array => {
                let count = input.length()?;
                if input.length()? == 1 {
                    input.length()?;
                }
                self.add(count.saturating_mul(overheads.element(Element::Word)));
                return Ok(Next::Enter(&[Part::ArrayEntry], count));
            }
            Part::ArrayEntry => match [input.length()?, input.length()?] {
                [_, 0 | 3] => self.text(input)?,
                [_, 1 | 2] => self.unread = 8,
                _ => return Err(Stop::Damaged("an array's entry of no known kind")),
            },
            Part::ImportedSlots if self.imported.len() >= shardroute::Slot::COUNT => {
                return Err(Stop::Damaged("more ranges of slots than there are slots"));
            }
            Part::ImportedSlots => self.imported.push(input.length()?..=input.length()?),
        }
        Ok(Next::Part)
    }

    #[inline(always)]
    fn text(&mut self, input: &mut Input<'_>) -> Result<(), Stop> {
        let stored = input.string_head()?;
        self.unread = stored.body();
        self.add(memory::allocation(stored.length()));
        Ok(())
    }

    fn module_field(&mut self, input: &mut Input<'_>) -> Result<Next, Stop> {
        match input.length()? {
            0 => return Ok(Next::Part),
            1 | 2 => _ = input.length()?,
            3 => self.unread = 4,
            4 => self.unread = 8,
            5 => self.text(input)?,
            _ => return Err(Stop::Damaged("a module's field of no known kind")),
        }
        self.add(8);
        Ok(Next::Again)
    }

    #[inline]
    fn add(&mut self, memory: u64) {
        self.memory = self.memory.saturating_add(memory);
    }
}

/// What to read after a part.
enum Next {
    Part,
    Again,
    /// These parts, so many times, and then the next part.
    Enter(&'static [Part], u64),
}
