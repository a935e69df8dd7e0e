//! A binary heap with the layout of Java's `PriorityQueue`, on which the order of equal items depends.

#[derive(Default)]
pub(crate) struct JavaHeap(Vec<usize>);

impl JavaHeap {
    pub(crate) fn push(&mut self, item: usize, is_less: impl Fn(usize, usize) -> bool) {
        let mut place = self.0.len();
        self.0.push(item);
        while place > 0 && is_less(item, self.0[(place - 1) / 2]) {
            self.0.swap(place, (place - 1) / 2);
            place = (place - 1) / 2;
        }
    }

    pub(crate) fn pop(&mut self, is_less: impl Fn(usize, usize) -> bool) -> Option<usize> {
        let least = (!self.0.is_empty()).then(|| self.0.swap_remove(0))?;
        let mut place = 0;
        loop {
            let left = 2 * place + 1;
            let right = 2 * place + 2;
            let child = if right < self.0.len() && is_less(self.0[right], self.0[left]) { right } else { left };
            if child >= self.0.len() || !is_less(self.0[child], self.0[place]) {
                return Some(least);
            }
            self.0.swap(place, child);
            place = child;
        }
    }

    pub(crate) fn into_items(self) -> Vec<usize> {
        self.0
    }
}
