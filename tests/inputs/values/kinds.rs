#![allow(warnings)]
#![feature(arbitrary_enum_discriminant)] // stable since Rust 1.66
use std::cmp::Ordering;
use std::num::NonZeroU8;

enum Shape { Circle { r: f64 }, Rect(u32, u32), Dot }
enum Colour { Red, Green }
#[repr(i8)]
enum Signed { Minus(u8) = -2, Plus(u8) = 2 }
enum Only { One(u8) }
enum Never {}
enum List { Next(u8, Box<List>), End }
struct Point { x: i32, y: i32 }
struct Meters(f32);
struct Unit;
union Either { whole: u16, bytes: [u8; 2] }
static VISITS: u32 = 77;

fn keep<T>(value: &T) {
    unsafe { std::ptr::write_volatile(&mut PLACE, value as *const T as usize) };
}
static mut PLACE: usize = 0;
extern "C" { fn raise(signal: i32) -> i32; }

macro_rules! stop { ($($name:ident)*) => { $(keep(&$name);)* unsafe { raise(6) }; $(keep(&$name);)* } }

#[inline(never)]
fn show(given: Option<u16>, name: &str) {
    let whole = -42i32;
    let byte = 200u8;
    let huge = 1u128 << 100;
    let real = 1.5f64;
    let yes = true;
    let letter = 'é';
    let unit = ();
    let tuple = (1u8, -2i64);
    let array = [1u16, 2, 3];
    let zeros = [0u32; 40];
    let point = Point { x: 1, y: -2 };
    let meters = Meters(2.5);
    let marker = Unit;
    let either = Either { whole: 0x101 };
    let colour = Colour::Green;
    let order = Ordering::Less;
    let some = Some(7u32);
    let none: Option<u32> = None;
    let err: Result<i32, u8> = Err(3);
    let circle = Shape::Circle { r: 0.5 };
    let rect = Shape::Rect(3, 4);
    let dot = Shape::Dot;
    let minus = Signed::Minus(9);
    let only = Only::One(1);
    let sure: Result<u8, Never> = Ok(4);
    let null: Option<&i32> = None;
    let niche = Some(Colour::Red);
    let nested: Option<Option<bool>> = Some(None);
    let no_letter: Option<char> = None;
    let no_order: Option<Ordering> = None;
    let some_order = Some(Ordering::Less);
    let some_huge = Some(5u128);
    let no_huge: Option<u128> = None;
    let no_vector: Option<Vec<u8>> = None;
    let end = List::End;
    let text = &"helloWORLD"[..5];
    let accents = "grüß\n";
    let empty = "";
    let maybe_text = Some("yes");
    let slice = &array[1..];
    let texts = &["a", "b"][..];
    let boxed: Box<[i8]> = Box::new([-1, 1]);
    let boxed_text: Box<str> = "box".into();
    let string = String::from("owned");
    let vector = vec![4u8, 5];
    let path = std::path::Path::new("/tmp");
    let pointer = &whole;
    let any: &dyn std::fmt::Debug = &whole;
    keep(&VISITS);
    stop!(given name whole byte huge real yes letter unit tuple array zeros point meters marker either colour
          order some none err circle rect dot minus only sure null niche nested no_letter no_order some_order
          some_huge no_huge no_vector end text accents empty maybe_text slice texts boxed boxed_text string
          vector path pointer any);
}

fn main() {
    show(Some(std::env::args().count() as u16), "name");
}
