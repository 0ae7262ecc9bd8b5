//! The workloads of bench-writer.c, on the writer of Debian's gimli.
use gimli::write::{
    Address, AttributeValue as Value, Dwarf, EndianVec, Expression, LineProgram, LineString, Sections,
    StringTable, Unit, UnitEntryId,
};

const UNITS: u64 = 200;
const FUNCTIONS: u64 = 1000;
const ROWS: u64 = 20000;
const NAMES: u32 = 20000;
const ENCODING: gimli::Encoding =
    gimli::Encoding { format: gimli::Format::Dwarf32, version: 5, address_size: 8 };

type Output = Sections<EndianVec<gimli::LittleEndian>>;

struct Random(u32);

impl Random {
    fn draw(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % limit
    }
}

struct Declarations {
    random: Random,
    names: Vec<String>,
}

impl Declarations {
    fn add(
        &mut self, unit: &mut Unit, strings: &mut StringTable, parent: UnitEntryId, tag: gimli::DwTag,
        type_: UnitEntryId,
    ) -> UnitEntryId {
        let id = unit.add(parent, tag);
        let name = strings.add(self.names[self.random.draw(NAMES) as usize].as_bytes());
        let die = unit.get_mut(id);
        die.set(gimli::DW_AT_name, Value::StringRef(name));
        die.set(gimli::DW_AT_decl_line, Value::Udata(self.random.draw(5000).into()));
        die.set(gimli::DW_AT_type, Value::UnitRef(type_));
        id
    }
}

/// As with dwarfkit, the time does not include freeing what was built.
fn finish(mut dwarf: Dwarf) -> Output {
    let mut sections = Sections::new(EndianVec::new(gimli::LittleEndian));
    dwarf.write(&mut sections).unwrap();
    std::mem::forget(dwarf);
    sections
}

fn write_dies() -> (u64, u64) {
    let names = (0..NAMES).map(|i| format!("identifier_{i}")).collect();
    let mut declarations = Declarations { random: Random(1), names };
    let mut dwarf = Dwarf::new();
    for index in 0..UNITS {
        let mut unit = Unit::new(ENCODING, LineProgram::none());
        let root = unit.root();
        let type_ = unit.add(root, gimli::DW_TAG_base_type);
        unit.get_mut(type_).set(gimli::DW_AT_byte_size, Value::Udata(8));
        for i in 0..FUNCTIONS {
            let function = declarations.add(&mut unit, &mut dwarf.strings, root, gimli::DW_TAG_subprogram, type_);
            let die = unit.get_mut(function);
            die.set(gimli::DW_AT_external, Value::FlagPresent);
            die.set(gimli::DW_AT_low_pc, Value::Address(Address::Constant((index * FUNCTIONS + i) * 200)));
            die.set(gimli::DW_AT_high_pc, Value::Udata(200));
            let mut base = Expression::new();
            base.op(gimli::DW_OP_call_frame_cfa);
            die.set(gimli::DW_AT_frame_base, Value::Exprloc(base));
            for slot in 1..=3 {
                let tag = if slot < 3 { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
                let variable = declarations.add(&mut unit, &mut dwarf.strings, function, tag, type_);
                let mut location = Expression::new();
                location.op_fbreg(-8 * slot);
                unit.get_mut(variable).set(gimli::DW_AT_location, Value::Exprloc(location));
            }
        }
        dwarf.units.add(unit);
    }
    (UNITS * (2 + 4 * FUNCTIONS), finish(dwarf).debug_str.0.slice().len() as u64)
}

fn write_lines() -> (u64, u64) {
    let (mut random, mut sum, mut dwarf) = (Random(1), 0, Dwarf::new());
    let text = |text: &str| LineString::String(text.into());
    for index in 0..UNITS {
        let mut table = LineProgram::new(ENCODING, Default::default(), text("."), text("main.c"), None);
        table.row().file = table.add_file(text("main.c"), table.default_directory(), None);
        table.begin_sequence(Some(Address::Constant(index << 20)));
        let (mut offset, mut line) = (0, 100000u32);
        for _ in 0..ROWS {
            offset += u64::from(random.draw(24));
            let step = if random.draw(8) == 0 { random.draw(101).wrapping_sub(50) } else { random.draw(4) };
            line = line.wrapping_add(step);
            sum += u64::from(line);
            let row = table.row();
            row.address_offset = offset;
            row.line = line.into();
            row.column = random.draw(40).into();
            table.generate_row();
        }
        table.end_sequence(offset + 1);
        dwarf.units.add(Unit::new(ENCODING, table));
    }
    std::hint::black_box(finish(dwarf));
    (UNITS * ROWS, sum)
}

fn main() {
    let start = std::time::Instant::now();
    let (count, sum) = match std::env::args().nth(1).as_deref() {
        Some("write-dies") => write_dies(),
        Some("write-lines") => write_lines(),
        _ => panic!("the workloads are write-dies and write-lines"),
    };
    println!("n={count} s={sum}\n{:.6} s", start.elapsed().as_secs_f64());
}
