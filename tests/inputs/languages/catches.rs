#[inline(never)]
fn fail(count: usize) { if count > 1 { panic!("oops") } }

#[no_mangle]
pub fn guarded(count: usize) -> usize {
    let text = count.to_string();
    fail(count);
    text.len()
}

fn main() { assert!(std::panic::catch_unwind(|| guarded(std::env::args().count())).is_ok()); }
