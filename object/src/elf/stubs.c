/* A PLT entry jumps through a slot of the GOT, whose relocation names the function. */
#include <dwarf/object/stubs.h>

#include <dwarf/lowlevel/reader.h>
#include <dwki/fail.h>

#include <string.h>

typedef struct stub_table {
    const dwk_object *object;
    const dwk_object_section *section;
    dwk_bytes code;
} stub_table;

/* The slot of the entry that holds `offset`, or 0. */
typedef uint64_t slot_finder(const stub_table *table, uint64_t offset);

/* Instructions are little-endian on all of these. 0 past the end. */
static uint32_t word_at(const stub_table *table, uint64_t offset)
{
    dwk_reader reader = dwk_reader_begin(table->code, false);
    dwk_reader_seek(&reader, offset);
    return dwk_read_u32(&reader);
}

static uint64_t sign_extended(uint32_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return (value ^ sign) - sign;
}

/* The offset of an x86 entry's first instruction, past `endbr` and a `bnd` prefix. Entries have 16
 * bytes, but for those of `.plt.got` that have no `endbr`. */
static uint64_t x86_jump_of(const stub_table *table, uint64_t offset)
{
    const uint32_t endbr = 0xfa1e0ff3, either_width = 0xfeffffff, bnd = 0xf2;
    bool is_marked = (word_at(table, offset / 16 * 16) & either_width) == endbr;
    uint64_t size = !is_marked && strcmp(table->section->name, ".plt.got") == 0 ? 8 : 16;
    uint64_t jump = offset / size * size + (is_marked ? 4 : 0);
    return jump + ((word_at(table, jump) & 0xff) == bnd);
}

enum {
    X86_JUMP_THROUGH = 0x25ff, /* an absolute address, or on x86-64 one from the next instruction */
    X86_JUMP_FROM_EBX = 0xa3ff,
    X86_JUMP_SIZE = 6,
};

static uint64_t x86_64_slot(const stub_table *table, uint64_t offset)
{
    uint64_t jump = x86_jump_of(table, offset);
    if ((word_at(table, jump) & 0xffff) != X86_JUMP_THROUGH)
        return 0;
    return table->section->address + jump + X86_JUMP_SIZE +
           sign_extended(word_at(table, jump + 2), 32);
}

static uint64_t x86_slot(const stub_table *table, uint64_t offset)
{
    uint64_t jump = x86_jump_of(table, offset);
    uint32_t opcode = word_at(table, jump) & 0xffff;
    const dwk_object_section *got = dwk_object_section_by_name(table->object, ".got.plt", 0);
    got = got ? got : dwk_object_section_by_name(table->object, ".got", 0);
    if (opcode == X86_JUMP_FROM_EBX && got)
        return (uint32_t)(got->address + word_at(table, jump + 2));
    return opcode == X86_JUMP_THROUGH ? word_at(table, jump + 2) : 0;
}

/* An entry is `adrp x16, PAGE; ldr x17, [x16, OFFSET]; ...; br x17`, perhaps after `bti c` and
 * before a `nop`. */
static uint64_t aarch64_slot(const stub_table *table, uint64_t offset)
{
    const uint32_t bti = 0xd503245f, branch = 0xd61f0220, nop = 0xd503201f, longest_entry = 24;
    uint64_t start = offset / 4 * 4;
    start += word_at(table, start) == bti ? 4 : 0;
    for (uint64_t back = 0; back < longest_entry && back <= start; back += 4) {
        uint32_t adrp = word_at(table, start - back);
        uint32_t load = word_at(table, start - back + 4);
        if (adrp == branch && back > 0 && word_at(table, start) != nop)
            return 0; /* past the end of the entry before */
        if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
            continue;
        uint64_t pages = sign_extended((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
        uint64_t page = (table->section->address + start - back) >> 12;
        return ((page + pages) << 12) + (uint64_t)(load >> 10 & 0xfff) * 8;
    }
    return 0;
}

/* An entry has 16 bytes, and starts `auipc t3, HIGH; ld t3, LOW(t3)`. */
static uint64_t riscv_slot(const stub_table *table, uint64_t offset)
{
    uint64_t start = offset / 16 * 16;
    uint32_t auipc = word_at(table, start);
    if ((auipc & 0xfff) != 0xe17)
        return 0;
    return table->section->address + start + sign_extended(auipc & 0xfffff000, 32) +
           sign_extended(word_at(table, start + 4) >> 20, 12);
}

dwk_status dwk_object_stub_at(const dwk_object *object, uint64_t address, const char **symbol,
                              dwk_error *error)
{
    static slot_finder *const finders[] = {
        [DWK_ARCH_X86] = x86_slot,         [DWK_ARCH_X86_64] = x86_64_slot,
        [DWK_ARCH_AARCH64] = aarch64_slot, [DWK_ARCH_RISCV32] = riscv_slot,
        [DWK_ARCH_RISCV64] = riscv_slot,
    };
    dwk_arch arch = dwk_object_get_info(object)->arch;
    stub_table table = {.object = object, .section = dwk_object_section_at(object, address)};
    if (arch >= DWKI_COUNT(finders) || !finders[arch] || !table.section ||
        strncmp(table.section->name, ".plt", strlen(".plt")) != 0 ||
        address - table.section->address >= table.section->size)
        return DWK_NOT_FOUND;
    DWKI_TRY(dwk_object_section_data(table.object, table.section->index, &table.code, error));
    uint64_t slot = finders[arch](&table, address - table.section->address);
    const dwk_object_pointer *pointer;
    DWKI_TRY(dwk_object_pointer_in(object, (dwk_range){slot, slot + 1}, &pointer, error));
    *symbol = pointer->symbol;
    return slot != 0 && *symbol ? DWK_OK : DWK_NOT_FOUND;
}
