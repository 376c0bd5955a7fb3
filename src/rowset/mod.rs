//! A set of rows, kept as a bitset or a sorted list, whichever is smaller.

pub mod bits;

/// Calls `visit` with the position of each set bit, ascending.
#[inline(always)]
pub fn for_each_bit(words: &[u64], mut visit: impl FnMut(usize)) {
    for (index, &word) in words.iter().enumerate() {
        let mut rest = word;
        while rest != 0 {
            visit(index * 64 + rest.trailing_zeros() as usize);
            rest &= rest - 1;
        }
    }
}

#[inline(always)]
pub fn count_bits(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

#[inline(always)]
pub fn count_common(a: &[u64], b: &[u64]) -> usize {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones() as usize).sum()
}

/// The form depends only on the size, so equal sets are equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RowSet {
    List(Vec<u32>),
    Bits { words: Vec<u64>, len: usize },
}

impl Default for RowSet {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

fn list_is_smaller(len: usize, n_rows: usize) -> bool {
    len * 32 <= n_rows
}

impl RowSet {
    /// From distinct ascending rows below `n_rows`.
    pub fn from_sorted(rows: Vec<u32>, n_rows: usize) -> Self {
        let mut set = Self::List(rows);
        set.settle(n_rows);
        set
    }

    /// From `n_rows.div_ceil(64)` words with no bit set beyond the last row.
    pub fn from_bits(words: Vec<u64>, n_rows: usize) -> Self {
        let len = crate::vectorized!(count_bits(&words));
        let set = Self::Bits { words, len };
        if list_is_smaller(len, n_rows) { Self::List(set.to_vec()) } else { set }
    }

    /// One set per label in `0..count`. Other labels are noise.
    pub fn from_labels(labels: &[i32], count: usize) -> Vec<Self> {
        let mut lists = vec![Vec::new(); count];
        for (row, &label) in labels.iter().enumerate() {
            if let Some(list) = lists.get_mut(label as usize) {
                list.push(row as u32);
            }
        }
        lists.into_iter().map(|rows| Self::from_sorted(rows, labels.len())).collect()
    }

    fn settle(&mut self, n_rows: usize) {
        if let Self::List(rows) = self
            && !list_is_smaller(rows.len(), n_rows)
        {
            *self = Self::Bits { len: rows.len(), words: self.to_bits(n_rows) };
        }
    }

    /// Adds rows beyond all present ones: the bits of `mask`, from word `first_word` on.
    #[inline(always)]
    pub fn append(&mut self, first_word: usize, mask: &[u64], n_rows: usize) {
        match self {
            Self::List(rows) => {
                for_each_bit(mask, |bit| rows.push((first_word * 64 + bit) as u32));
                self.settle(n_rows);
            }
            Self::Bits { words, len } => {
                words[first_word..].iter_mut().zip(mask).for_each(|(word, bits)| *word = *bits);
                *len += count_bits(mask);
            }
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::List(rows) => rows.len(),
            Self::Bits { len, .. } => *len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::List(rows) => rows.len() * 4,
            Self::Bits { words, .. } => words.len() * 8,
        }
    }

    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        match self {
            Self::List(rows) => rows.iter().for_each(|&row| visit(row as usize)),
            Self::Bits { words, .. } => for_each_bit(words, visit),
        }
    }

    pub fn to_vec(&self) -> Vec<u32> {
        let mut rows = Vec::with_capacity(self.len());
        self.for_each(|row| rows.push(row as u32));
        rows
    }

    pub fn to_bits(&self, n_rows: usize) -> Vec<u64> {
        if let Self::Bits { words, .. } = self {
            return words.clone();
        }
        let mut words = vec![0; n_rows.div_ceil(64)];
        self.for_each(|row| words[row / 64] |= 1 << (row % 64));
        words
    }

    /// How many of its rows are set in a bitset over the same rows.
    #[inline(always)]
    pub fn count_in(&self, bits: &[u64]) -> usize {
        match self {
            Self::List(rows) => rows.iter().map(|&r| (bits[r as usize / 64] >> (r % 64) & 1) as usize).sum(),
            Self::Bits { words, .. } => count_common(words, bits),
        }
    }
}

/// Per row, the position of the first set that holds it, or -1.
pub fn first_labels<'a>(sets: impl IntoIterator<Item = &'a RowSet>, n_rows: usize) -> Vec<i32> {
    let mut labels = vec![-1; n_rows];
    let mut taken = vec![0u64; n_rows.div_ceil(64)];
    for (label, set) in sets.into_iter().enumerate() {
        let mut claim = |index: usize, word: u64| {
            for_each_bit(&[word & !taken[index]], |bit| labels[index * 64 + bit] = label as i32);
            taken[index] |= word;
        };
        match set {
            RowSet::List(_) => set.for_each(|row| claim(row / 64, 1 << (row % 64))),
            RowSet::Bits { words, .. } => words.iter().enumerate().for_each(|(i, &word)| claim(i, word)),
        }
    }
    labels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_constructor_gives_the_same_form() {
        for rows in [vec![3, 70], (0..200).step_by(3).collect::<Vec<u32>>()] {
            let set = RowSet::from_sorted(rows.clone(), 200);
            let bits = set.to_bits(200);
            let mut grown = RowSet::default();
            grown.append(0, &bits[..2], 200);
            grown.append(2, &bits[2..], 200);
            assert_eq!(grown, set);
            assert_eq!(RowSet::from_bits(bits, 200), set);
            assert_eq!(set.to_vec(), rows);
        }
    }
}
