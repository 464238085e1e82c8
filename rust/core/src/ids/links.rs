//! The matching rule: which gene a control means, given the genes that a ranking holds.
//!
//! A control's names are tried in order of tier, and within a tier an exact spelling beats a loose one. The first that
//! fits any gene decides, and rivals of equal standing cancel out.

use super::NO_ID;
use crate::memory;

/// A candidate id fits one of a control's names. The lower the `order`, the better the fit.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) control: u32,
    pub(super) order: u16,
}

/// The controls that each candidate id could be.
pub struct Links {
    pub(super) all: Vec<Link>,
    /// Where each candidate's links start, and then their number.
    pub(super) starts: Vec<usize>,
    pub(super) n_controls: usize,
}

impl Links {
    fn of(&self, candidate: usize) -> &[Link] {
        &self.all[self.starts[candidate]..self.starts[candidate + 1]]
    }

    /// The gene that each control matches, or [`NO_ID`], given the candidates of a ranking, each with its gene.
    pub fn resolve(&self, present: impl Iterator<Item = (u32, u32)>) -> Vec<u32> {
        let (mut genes, mut orders) =
            (memory::filled(NO_ID, self.n_controls), memory::filled(u16::MAX, self.n_controls));
        for (candidate, gene) in present {
            for link in self.of(candidate as usize) {
                let (best, order) = (&mut genes[link.control as usize], &mut orders[link.control as usize]);
                if link.order < *order {
                    (*best, *order) = (gene, link.order);
                } else if link.order == *order && *best != gene {
                    *best = NO_ID;
                }
            }
        }
        genes
    }

    /// A label for each control. Two controls can be the same gene in some ranking only if their labels are equal.
    pub fn families(&self) -> Vec<u32> {
        fn root(parents: &mut [u32], mut control: u32) -> u32 {
            while parents[control as usize] != control {
                parents[control as usize] = parents[parents[control as usize] as usize];
                control = parents[control as usize];
            }
            control
        }
        let mut parents = memory::collected(0..self.n_controls as u32);
        for pair in (0..self.starts.len() - 1).flat_map(|candidate| self.of(candidate).windows(2)) {
            let [first, second] = [pair[0], pair[1]].map(|link| root(&mut parents, link.control));
            parents[second as usize] = first;
        }
        memory::collected((0..self.n_controls as u32).map(|control| root(&mut parents, control)))
    }
}
