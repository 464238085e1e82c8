//! The ids that come closest to some that were not found.

use foldhash::HashMap;

use crate::column::{Text, Texts, decode};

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

/// Turns away most ids that are a single word and come close to nothing, from their first and last letters.
struct Sieve(Box<[bool; 1 << 14]>);

impl Sieve {
    /// The places of a word as a whole, of its first two letters, and of its last two.
    #[inline(always)]
    fn places(letters: Text) -> [usize; 3] {
        let (start, case) = (letters.word(0), u64::from_le_bytes([0x20; 8]));
        let end = letters.bytes().last_chunk().map_or(0, |&two| u16::from_le_bytes(two));
        [start, start & 0xffff, u64::from(end) << 16].map(
            #[inline(always)]
            |bits| ((bits | case).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 50) as usize,
        )
    }

    fn allow(&mut self, letters: &[u8]) {
        self.0[Self::places(Text::new(letters))[0]] = true;
    }

    /// A slip spares the first two letters or the last two, unless it swaps the second and the third.
    fn allow_slips(&mut self, letters: &[u8]) {
        let [first, _, third, ..] = *letters else { return };
        let [_, start, end] = Self::places(Text::new(letters));
        [start, end, Self::places(Text::new(&[first, third]))[1]].into_iter().for_each(|place| self.0[place] = true);
    }

    #[inline(always)]
    fn passes(&self, id: Text) -> bool {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        let within = |word: u64, low: u8, high: u8| {
            word.wrapping_add(ONES * u64::from(0x80 - low)) & !word.wrapping_add(ONES * u64::from(0x7f - high))
        };
        let alphanumeric =
            |word: u64| (within(word, b'0', b'9') | within(word | (ONES * 0x20), b'a', b'z')) & ONES << 7;
        let (words, [whole, start, end]) = ([id.word(0), id.word(1)], Self::places(id));
        let is_one_word = ((words[0] | words[1]) & ONES << 7 == 0)
            & ((alphanumeric(words[0]) >> 1 | alphanumeric(words[1])).count_ones() as usize == id.bytes().len());
        !is_one_word | self.0[whole] | self.0[start] | self.0[end]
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
    let mut sieve = Sieve(Box::new([false; _]));
    parts.keys().for_each(|letters| sieve.allow(letters));
    slips.iter().for_each(|(letters, _)| sieve.allow_slips(letters));
    let mut best: Vec<Option<(Likeness, usize, Vec<u8>)>> = vec![None; missing.len()];
    let mut look_closer = |id: &[u8]| {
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
    };
    let look_closer: &mut dyn FnMut(&[u8]) = &mut look_closer;
    ids.for_each(
        0..ids.len(),
        #[inline(always)]
        |id| {
            if sieve.passes(id) {
                look_closer(id.bytes());
            }
        },
    );
    let mut found: Vec<_> = best.into_iter().zip(0..).filter_map(|(best, index)| Some((best?, index))).collect();
    // An id that is there as it was listed lacks a score, or was one of several that fit.
    found.retain(|((.., id), index): &(_, usize)| id != missing[*index].as_bytes());
    found.sort_unstable_by_key(|((likeness, ..), index)| (*likeness, *index));
    found.into_iter().map(|((.., id), index)| (index, decode(&id))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(20_000))]

        #[test]
        fn the_sieve_turns_away_no_near_miss(missing in "[ab1]{1,6}", id in "[aAb1]{1,6}[-:@\u{e9}]?b?") {
            let (mut sieve, mut wanted, mut words) = (Sieve(Box::new([false; _])), Words::default(), Words::default());
            wanted.read(missing.as_bytes());
            words.read(id.as_bytes());
            sieve.allow(&wanted.letters);
            sieve.allow_slips(&wanted.letters);
            let is_close = wanted.letters == words.letters || is_slip(&wanted.letters, &words.letters);
            prop_assert!(sieve.passes(Text::new(id.as_bytes())) || !is_close && words.ends.len() == 1);
        }
    }
}
