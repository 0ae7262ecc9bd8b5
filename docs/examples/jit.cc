// Generates a function for x86-64, describes it, verifies the description, and throws through it.
//     g++ -std=c++20 -g jit.cc $(pkg-config --cflags --libs dwarfkit-verify-code) -o jit
//     gdb -ex 'break thrower' -ex run -ex up -ex 'print doubled' ./jit
#include <dwarf/highlevel/builder.h>
#include <dwarf/highlevel/jit.h>
#include <dwarf/highlevel/verify_code.h>
#include <dwarf/lowlevel/frame_writer.h>

#include <cstring>
#include <err.h>
#include <initializer_list>
#include <sys/mman.h>

constexpr uint32_t line = __LINE__ + 2;
constexpr uint8_t code[] = {
    0x48, 0x83, 0xec, 24,                        // long generated(long x, long callback(long)) {
    0x48, 0x01, 0xff, 0x48, 0x89, 0x7c, 0x24, 8, //     long doubled = x + x;
    0xff, 0xd6, 0x48, 0x83, 0xc4, 24,   0xc3};   //     return callback(doubled); }

// libgcc's way to register frames, and gdb's to register objects ("JIT Interface" in its manual).
extern "C" void __register_frame(void *eh_frame);
struct jit_entry {
    void *next, *previous, *object;
    uint64_t size;
} entry;
struct jit_descriptor {
    uint32_t version, action;
    jit_entry *changed, *first;
} __jit_debug_descriptor = {1, 0, nullptr, nullptr};
extern "C" [[gnu::noinline]] void __jit_debug_register_code()
{
    asm volatile("" ::: "memory");
}

dwk_error error = {.what = "the verifier found a fault"};
#define REQUIRE(condition) ((condition) ? void() : errx(1, "%s: %s", #condition, error.what))

void describe(dwk_builder *b, uint64_t start)
{
    dwk_line_file file = {.path = __FILE__};
    dwk_line_options table = {.struct_size = sizeof table, .files = &file, .file_count = 1};
    dwk_line_row rows[] = {{start, line, 1, 0, 0, DWK_LINE_IS_STMT},
                           {start + 4, line + 1, 1, 0, 0, DWK_LINE_IS_STMT},
                           {start + 12, line + 2, 1, 0, 0, DWK_LINE_IS_STMT},
                           {.address = start + sizeof code, .flags = DWK_LINE_END_SEQUENCE}};
    dwk_builder_op slot = {.opcode = DWK_OP_breg7, .operands = {8}}; // rsp + 8
    dwk_label type = dwk_builder_label(b, 0);
    for (uint32_t tag : {DWK_TAG_compile_unit, DWK_TAG_subprogram}) {
        dwk_builder_die(b, tag, 0);
        dwk_builder_string(b, DWK_AT_name, tag == DWK_TAG_subprogram ? "generated" : __FILE__);
        dwk_builder_address(b, DWK_AT_low_pc, {start, nullptr});
        dwk_builder_unsigned(b, DWK_AT_high_pc, sizeof code);
        if (tag == DWK_TAG_compile_unit)
            dwk_builder_line_table(b, &table);
    }
    dwk_builder_rows(b, nullptr, rows, 4);
    dwk_builder_die(b, DWK_TAG_variable, 0);
    dwk_builder_string(b, DWK_AT_name, "doubled");
    dwk_builder_reference(b, DWK_AT_type, type);
    dwk_builder_expression(b, DWK_AT_location, &slot, 1);
    dwk_builder_end(b);
    dwk_builder_die(b, DWK_TAG_base_type, type);
    dwk_builder_string(b, DWK_AT_name, "long");
    dwk_builder_unsigned(b, DWK_AT_byte_size, 8);
    dwk_builder_unsigned(b, DWK_AT_encoding, DWK_ATE_signed);
    for (int open = 3; open > 0; open--)
        dwk_builder_end(b);
}

long thrower(long value)
{
    throw value;
}

int main()
{
    void *page = mmap(nullptr, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    uint64_t start = uintptr_t(std::memcpy(page, code, sizeof code));
    alignas(8) static uint8_t frames[128], object[4096];
    dwk_writer out = dwk_writer_begin(frames, sizeof frames, {.address_size = 8});
    dwk_cie_options abi = {.struct_size = sizeof abi, .arch = DWK_ARCH_X86_64};
    dwk_written_cie cie;
    dwk_cie_write(&out, &abi, &cie, nullptr);
    dwk_fde_writer fde = dwk_fde_begin(&out, &cie, {start, nullptr}, sizeof code, nullptr);
    dwk_fde_cfa_offset(&fde, start + 4, 32);
    dwk_fde_cfa_offset(&fde, start + 18, 8);
    REQUIRE(dwk_fde_end(&fde, &error) == DWK_OK && dwk_write_unsigned(&out, 0, 4));
    dwk_jit_code jit = {
        abi.arch, {code, sizeof code}, start, {frames, out.size}, uintptr_t(frames)};
    dwk_verify_code_summary found;
    REQUIRE(!dwk_verify_jit_code(&jit, nullptr, &found, &error) && !found.errors &&
            !found.warnings);
    __register_frame(frames);

    dwk_builder *builder;
    const dwk_section_bytes *built;
    size_t count;
    REQUIRE(dwk_builder_open(nullptr, &builder, &error) == DWK_OK);
    describe(builder, start);
    REQUIRE(dwk_builder_finish(builder, &built, &count, &error) == DWK_OK);
    dwk_section_bytes sections[8] = {{DWK_SECTION_EH_FRAME, jit.eh_frame, jit.eh_frame_address}};
    std::memcpy(sections + 1, built, count * sizeof *built);
    dwk_jit_object_options parts = {
        sizeof parts, abi.arch, "generated", {start, start + sizeof code},
        code,         sections, count + 1};
    out = dwk_writer_begin(object, sizeof object, out.encoding);
    REQUIRE(dwk_jit_object_write(&out, &parts, &error) == DWK_OK);
    dwk_builder_close(builder);
    entry = {nullptr, nullptr, object, out.size};
    __jit_debug_descriptor = {1, 1, &entry, &entry};
    __jit_debug_register_code();

    try {
        return int(reinterpret_cast<long (*)(long, long(long))>(page)(21, thrower));
    } catch (long value) {
        warnx("caught %ld", value);
    }
}
