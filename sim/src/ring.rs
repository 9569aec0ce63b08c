//! A queue of fixed capacity, as in hardware.

/// `N` is a power of two.
pub struct Ring<T, const N: usize> {
    items: [T; N],
    head: usize,
    tail: usize,
}

impl<T: Copy + Default, const N: usize> Default for Ring<T, N> {
    fn default() -> Self {
        Ring { items: [T::default(); N], head: 0, tail: 0 }
    }
}

impl<T: Copy, const N: usize> Ring<T, N> {
    pub fn len(&self) -> usize {
        self.tail - self.head
    }

    pub fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    pub fn is_full(&self) -> bool {
        self.len() == N
    }

    pub fn push(&mut self, item: T) {
        debug_assert!(!self.is_full());
        self.items[self.tail % N] = item;
        self.tail += 1;
    }

    pub fn front(&self) -> Option<&T> {
        (!self.is_empty()).then(|| &self.items[self.head % N])
    }

    pub fn front_mut(&mut self) -> Option<&mut T> {
        (!self.is_empty()).then(|| &mut self.items[self.head % N])
    }

    pub fn pop(&mut self) -> Option<T> {
        let item = *self.front()?;
        self.head += 1;
        Some(item)
    }
}
