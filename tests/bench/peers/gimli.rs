//! The benchmark's workloads on gimli and the addr2line crate, as the Rust toolchain ships them.
#![feature(rustc_private)]
extern crate addr2line;
extern crate gimli;
extern crate object;

use gimli::UnwindSection;
use object::read::elf::{FileHeader, SectionHeader};
use std::io::{BufRead, Write};
use std::os::fd::AsRawFd;

type Slice = gimli::EndianSlice<'static, gimli::LittleEndian>;
type Totals = (u64, u64);

unsafe extern "C" {
    fn mmap(at: usize, size: usize, protection: i32, flags: i32, fd: i32, offset: i64) -> *const u8;
}

fn map_file(path: &str) -> &'static [u8] {
    const PROT_READ: i32 = 1;
    const MAP_PRIVATE: i32 = 2;
    let file = std::fs::File::open(path).unwrap();
    let size = file.metadata().unwrap().len() as usize;
    let start = unsafe { mmap(0, size, PROT_READ, MAP_PRIVATE, file.as_raw_fd(), 0) };
    assert_ne!(start as isize, -1);
    unsafe { std::slice::from_raw_parts(start, size) }
}

/// An uncompressed section's bytes and address.
fn section(file: &'static [u8], name: &str) -> (Slice, u64) {
    let order = object::LittleEndian;
    let header = object::elf::FileHeader64::<object::LittleEndian>::parse(file).unwrap();
    let found = header.sections(order, file).unwrap().section_by_name(order, name.as_bytes());
    let (bytes, address) =
        found.map_or((&[][..], 0), |(_, s)| (s.data(order, file).unwrap(), s.sh_addr(order)));
    (Slice::new(bytes, gimli::LittleEndian), address)
}

fn load(file: &'static [u8]) -> gimli::Dwarf<Slice> {
    gimli::Dwarf::load(|id| Ok::<_, ()>(section(file, id.name()).0)).unwrap()
}

fn entries<const DECODE: bool>(file: &'static [u8]) -> gimli::Result<Totals> {
    let dwarf = load(file);
    let (mut count, mut sum) = (0, 0);
    let mut units = dwarf.units();
    while let Some(header) = units.next()? {
        let abbreviations = dwarf.abbreviations(&header)?;
        let mut raw = header.entries_raw(&abbreviations, None)?;
        while !raw.is_empty() {
            let Some(abbreviation) = raw.read_abbreviation()? else { continue };
            count += 1;
            if DECODE {
                for spec in abbreviation.attributes() {
                    std::hint::black_box(&raw.read_attribute(*spec)?);
                    sum += 1;
                }
            } else {
                raw.skip_attributes(abbreviation.attributes())?;
                sum += u64::from(abbreviation.tag().0);
            }
        }
    }
    Ok((count, sum))
}

fn lines(file: &'static [u8]) -> gimli::Result<Totals> {
    let bytes = section(file, ".debug_line").0;
    let (mut count, mut sum, mut offset) = (0, 0, 0);
    while offset < bytes.len() {
        let at = gimli::DebugLineOffset(offset);
        let program = gimli::DebugLine::from(bytes).program(at, 8, None, None)?;
        let header = program.header();
        offset += header.unit_length() + usize::from(header.format().initial_length_size());
        let mut rows = program.rows();
        while let Some((_, row)) = rows.next_row()? {
            count += 1;
            sum += row.line().map_or(0, |line| line.get());
        }
    }
    Ok((count, sum))
}

fn cfa_offset(cfa: &gimli::CfaRule<usize>) -> u64 {
    match cfa {
        gimli::CfaRule::RegisterAndOffset { offset, .. } => *offset as u64,
        gimli::CfaRule::Expression(_) => 0,
    }
}

fn cfi(file: &'static [u8]) -> gimli::Result<Totals> {
    let (bytes, address) = section(file, ".eh_frame");
    let frames = gimli::EhFrame::from(bytes);
    let bases = gimli::BaseAddresses::default().set_eh_frame(address);
    let mut context = gimli::UnwindContext::new();
    let (mut count, mut sum) = (0, 0u64);
    let mut records = frames.entries(&bases);
    while let Some(record) = records.next()? {
        let gimli::CieOrFde::Fde(partial) = record else { continue };
        let fde = partial.parse(gimli::EhFrame::cie_from_offset)?;
        let mut rows = fde.rows(&frames, &bases, &mut context)?;
        while let Some(row) = rows.next_row()? {
            count += 1;
            sum = sum.wrapping_add(cfa_offset(row.cfa()));
        }
    }
    Ok((count, sum))
}

/// Prints what `addr2line -fi` does, for the addresses on standard input.
fn symbolize(file: &'static [u8]) -> gimli::Result<()> {
    let context = addr2line::Context::from_dwarf(load(file))?;
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for line in std::io::stdin().lock().lines() {
        let address = u64::from_str_radix(line.unwrap().trim_start_matches("0x"), 16).unwrap();
        let mut frames = context.find_frames(address).skip_all_loads()?;
        while let Some(frame) = frames.next()? {
            let name = frame.function.as_ref().map(|f| f.raw_name()).transpose()?;
            let (path, line) = frame.location.map_or((None, None), |at| (at.file, at.line));
            let name = name.as_deref().unwrap_or("??");
            writeln!(out, "{name}\n{}:{}", path.unwrap_or("??"), line.unwrap_or(0)).unwrap();
        }
    }
    std::mem::forget(context);
    Ok(())
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let start = std::time::Instant::now();
    let file = map_file(&arguments[2]);
    let totals = match arguments[1].as_str() {
        "walk" => entries::<false>(file),
        "attrs" => entries::<true>(file),
        "lines" => lines(file),
        "cfi" => cfi(file),
        "addr2line" => return symbolize(file).unwrap(),
        other => panic!("no workload named {other}"),
    };
    let (count, sum) = totals.unwrap();
    println!("n={count} s={sum}\n{:.6} s", start.elapsed().as_secs_f64());
}
