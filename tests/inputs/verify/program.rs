use std::collections::BTreeMap;

enum Shape {
    Dot,
    Circle(f64),
    Label { text: String, size: Option<u8> },
}

fn main() {
    let mut shapes = BTreeMap::new();
    for (index, text) in std::env::args().enumerate() {
        let shape = match index % 3 {
            0 => Shape::Label { text, size: (index as u8).checked_add(1) },
            1 => Shape::Circle(index as f64),
            _ => Shape::Dot,
        };
        shapes.insert(index, shape);
    }
    for shape in shapes.values() {
        match shape {
            Shape::Dot => println!("dot"),
            Shape::Circle(radius) => println!("{radius}"),
            Shape::Label { text, size } => println!("{text} {size:?}"),
        }
    }
}
