//! Cells that hold a score for each transcript, such as dbNSFP's `0.1;.;0.3`.

use crate::column::Texts;
use crate::parallel;
use crate::text::MISSING_MARKS;

/// Which of a variant's scores is its best.
#[derive(Clone, Copy)]
pub struct Best {
    pub highest: bool,
    pub by_size: bool,
}

impl Best {
    /// The better of two scores, of which NaN is the worst. The sign settles a draw in size, so order does not matter.
    #[inline(always)]
    fn of(self, a: f64, b: f64) -> f64 {
        let merit = |score: f64| (if self.by_size { score.abs() } else { score }, score);
        if a.is_nan() || (!b.is_nan() && (merit(b) > merit(a)) == self.highest) { b } else { a }
    }

    /// Writes each cell's best score, and gives the first row that holds anything but numbers and missing values.
    pub fn of_cells(self, cells: &Texts, out: &mut [f64]) -> Option<usize> {
        const SPAN: usize = 1 << 14;
        let spans = parallel::cut(0..cells.len(), SPAN).zip(out.chunks_mut(SPAN));
        let faults = parallel::map(spans, 2 * cells.len(), |(rows, out)| {
            let (first, mut at, mut fault) = (rows.start, 0, None);
            cells.for_each(rows, |cell| {
                match self.of_cell(cell.bytes()) {
                    Some(score) => out[at] = score,
                    None => fault = fault.or(Some(first + at)),
                }
                at += 1;
            });
            fault
        });
        faults.into_iter().flatten().next()
    }

    #[inline(always)]
    fn of_cell(self, cell: &[u8]) -> Option<f64> {
        fast_float2::parse(cell).ok().or_else(|| {
            // VEP joins the values with `&`. A comma is a decimal mark, unless the cell has points too.
            let has_points = cell.contains(&b'.');
            let parts = cell.split(|&byte| matches!(byte, b';' | b'&' | b'|') || (byte == b',' && has_points));
            let mut parts = parts.map(<[u8]>::trim_ascii).filter(|part| !is_missing(part));
            parts.try_fold(f64::NAN, |best, part| Some(self.of(best, fast_float2::parse(part).ok()?)))
        })
    }

    /// Writes the best of the scores that each item has.
    pub fn of_items(self, scores: &[f64], items: &[u32], out: &mut [f64]) {
        out.fill(f64::NAN);
        for (&score, &item) in scores.iter().zip(items) {
            out[item as usize] = self.of(out[item as usize], score);
        }
    }
}

pub(super) fn is_missing(cell: &[u8]) -> bool {
    MISSING_MARKS.iter().any(|mark| cell == mark.as_bytes())
}
