//! The ids that come closest to some that were not found.

use foldhash::HashMap;

use crate::column::{Texts, decode};

/// The most words of an id that are joined in the search for another inside it.
const MOST_WORDS: usize = 4;
/// A slip of one letter cannot be looked up, so it is sought for only so many.
const MOST_SLIPS: usize = 5;

/// From the closest to the least close.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// `HLA.DRA` for `HLA-DRA`.
    Punctuation,
    /// `A1///A2` for `A1`.
    Holds,
    /// `TP53` for `TP53_HUMAN`.
    IsPart,
    Slip,
}

/// An id's letters and digits in lower case, and where each run of them ends.
#[derive(Default)]
struct Words {
    letters: Vec<u8>,
    ends: Vec<usize>,
}

impl Words {
    #[inline(always)]
    fn read(&mut self, id: &[u8]) {
        self.letters.clear();
        self.ends.clear();
        for word in id[..id.len().min(1 << 12)].split(|byte| !byte.is_ascii_alphanumeric()) {
            if !word.is_empty() {
                self.letters.extend(word.iter().map(u8::to_ascii_lowercase));
                self.ends.push(self.letters.len());
            }
        }
    }

    /// Each run of neighbouring words, short of all of them. One letter, or a short number, says nothing.
    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(0).chain(self.ends.iter().copied()).enumerate();
        let runs = starts.flat_map(|(at, start)| self.ends[at..].iter().take(MOST_WORDS).map(move |&end| start..end));
        let says_much = |part: &&[u8]| part.len() >= if part.iter().all(u8::is_ascii_digit) { 3 } else { 2 };
        runs.filter(|run| run.len() < self.letters.len()).map(|run| &self.letters[run]).filter(says_much)
    }
}

/// Whether one letter was changed, added or left out, or two were swapped. Another digit makes another gene.
#[inline(always)]
fn is_slip(a: &[u8], b: &[u8]) -> bool {
    if a.len().abs_diff(b.len()) > 1 || a.len().min(b.len()) < 4 {
        return false;
    }
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[same..], &b[same..]);
    let same = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&a[..a.len() - same], &b[..b.len() - same]) {
        ([one], []) | ([], [one]) => one.is_ascii_alphabetic(),
        ([a], [b]) => a.is_ascii_alphabetic() || b.is_ascii_alphabetic(),
        ([a, b], [c, d]) => a == d && b == c && (a.is_ascii_alphabetic() || b.is_ascii_alphabetic()),
        _ => false,
    }
}

/// The closest of `ids` to each of `missing` that has one, with the closest pairs first. Row order decides nothing.
pub fn near_misses(missing: &[String], ids: &Texts) -> Vec<(usize, String)> {
    let mut words = Words::default();
    let (mut wanted, mut parts, mut slips) = (HashMap::default(), HashMap::default(), Vec::new());
    for (index, id) in missing.iter().enumerate().rev() {
        words.read(id.as_bytes());
        parts.extend(words.parts().map(|part| (part.to_vec(), (Likeness::IsPart, index))));
        wanted.insert(words.letters.clone(), (Likeness::Punctuation, index));
        slips.extend((index < MOST_SLIPS).then(|| (words.letters.clone(), index)));
    }
    parts.extend(wanted.clone());
    let mut best: Vec<Option<(Likeness, usize, Vec<u8>)>> = vec![None; missing.len()];
    ids.for_each(0..ids.len(), |id| {
        let id = id.bytes();
        let mut offer = |likeness: Likeness, index: usize| {
            let is_closer =
                best[index].as_ref().is_none_or(|best| (likeness, id.len(), id) < (best.0, best.1, &best.2));
            if is_closer {
                best[index] = Some((likeness, id.len(), id.to_vec()));
            }
        };
        words.read(id);
        if let Some(&(likeness, index)) = parts.get(&words.letters).filter(|_| !words.letters.is_empty()) {
            offer(likeness, index);
        }
        if words.ends.len() > 1 {
            words.parts().filter_map(|part| wanted.get(part)).for_each(|&(_, index)| offer(Likeness::Holds, index));
        }
        slips.iter().filter(|slip| is_slip(&slip.0, &words.letters)).for_each(|slip| offer(Likeness::Slip, slip.1));
    });
    let mut found: Vec<_> = best.into_iter().zip(0..).filter_map(|(best, index)| Some((best?, index))).collect();
    // An id that is there as it was listed lacks a score, or was one of several that fit.
    found.retain(|((.., id), index): &(_, usize)| id != missing[*index].as_bytes());
    found.sort_unstable_by_key(|((likeness, ..), index)| (*likeness, *index));
    found.into_iter().map(|((.., id), index)| (index, decode(&id))).collect()
}
