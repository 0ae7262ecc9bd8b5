/* Threads, registers and memory of core files. */
#include "support/support.h"

#include <dwarf/lowlevel/reader.h>
#include <dwarf/object/core.h>

#include <elf.h>
#include <signal.h>
#include <string.h>

static const struct {
    const char *program;
    const char *core;
    uint32_t general_count;
    uint32_t pc;
    uint32_t second_vector;
    uint32_t st1;
} targets[] = {
    {"x86_64", "x86_64.core", 16, 16, 18, 34},
    {"i386", "i386.core", 8, 8, 22, 12},
    {"aarch64", "aarch64.core", 31, 32, 0, 0},
};

static dwk_error error;
static dwk_object *program;
static dwk_object *file;
static dwk_core *core;

static void start(int target)
{
    const char *folder = "inputs/core-registers";
    assert_ok(dwk_object_open(fixture(folder, targets[target].program), NULL, &program, &error));
    assert_ok(dwk_object_open(fixture(folder, targets[target].core), NULL, &file, &error));
    assert_ok(dwk_core_open(file, &core, &error));
}

static void finish(void)
{
    dwk_core_close(core);
    dwk_object_close(file);
    dwk_object_close(program);
    core = NULL;
    file = program = NULL;
}

static uint64_t address_of(const char *name)
{
    const dwk_symbol *symbol;
    assert_ok(dwk_object_symbol_by_name(program, name, &symbol, &error));
    return symbol->address;
}

static uint64_t register_value(uint32_t number)
{
    dwk_bytes value;
    assert_ok(dwk_core_register(core, 0, number, &value));
    dwk_reader reader = dwk_reader_begin(value, false);
    return dwk_read_unsigned(&reader, (unsigned)value.size);
}

START_TEST(registers_have_their_dwarf_numbers)
{
    start(_i);
    for (uint32_t number = 0; number < targets[_i].general_count; number++)
        ck_assert_uint_eq(register_value(number), 0x100 + number);
    ck_assert_uint_eq(register_value(targets[_i].pc), address_of("fault"));
    ck_assert_uint_eq(dwk_core_thread_by_index(core, 0)->pc, address_of("fault"));
    ck_assert_ptr_null(dwk_core_thread_by_index(core, 1));
    dwk_bytes value;
    assert_status(dwk_core_register(core, 0, 1000, &value), DWK_NOT_FOUND);

    const dwk_core_info *info = dwk_core_get_info(core);
    ck_assert_uint_eq(info->signal, SIGILL);
    ck_assert_uint_eq(info->process_id, dwk_core_thread_by_index(core, 0)->id);
    ck_assert(!info->truncated);
    uint64_t entry;
    assert_ok(dwk_core_auxv(core, AT_ENTRY, &entry));
    ck_assert_uint_eq(entry, dwk_object_get_info(program)->entry);
}
END_TEST

START_TEST(gdb_records_vectors_memory_and_files)
{
    start(_i);
    dwk_bytes bytes;
    assert_ok(dwk_core_register(core, 0, targets[_i].second_vector, &bytes));
    ck_assert_mem_eq(bytes.data, "sixteen bytes...", 16);
    assert_ok(dwk_core_register(core, 0, targets[_i].st1, &bytes));
    ck_assert_mem_eq(bytes.data, "\0\0\0\0\0\0\0\x80\xff\x3f", 10);
    char text[7];
    assert_ok(dwk_core_read(core, address_of("marker"), text, sizeof text, &error));
    ck_assert_mem_eq(text, "Sixteen", sizeof text); /* gdb changed it in the process */
    assert_status(dwk_core_read(core, 8, text, sizeof text, &error), DWK_E_UNAVAILABLE);

    const dwk_core_mapping *first = dwk_core_mapping_by_index(core, 0);
    ck_assert_str_eq(strrchr(first->path, '/') + 1, targets[_i].program);
    ck_assert_uint_eq(first->range.begin, dwk_object_segment_by_index(program, 0)->address);
    assert_ok(dwk_core_build_id_at(core, first->range.begin, &bytes));
    ck_assert_mem_eq(bytes.data, dwk_object_get_info(program)->build_id.data, 8);

    uint64_t address;
    dwk_object *vdso;
    assert_ok(dwk_core_vdso(core, &address, &bytes));
    assert_ok(dwk_object_open_memory(bytes, "vdso", NULL, &vdso, &error));
    ck_assert_ptr_nonnull(dwk_object_section_by_name(vdso, ".eh_frame", 0));
    dwk_object_close(vdso);
}
END_TEST

START_TEST(a_core_that_is_cut_short_keeps_its_threads)
{
    start(2);
    dwk_bytes part = dwk_object_get_info(file)->bytes;
    part.size /= 2;
    dwk_object *cut;
    dwk_core *partial;
    assert_ok(dwk_object_open_memory(part, NULL, NULL, &cut, &error));
    assert_ok(dwk_core_open(cut, &partial, &error));
    ck_assert(dwk_core_get_info(partial)->truncated);
    ck_assert_uint_eq(dwk_core_thread_by_index(partial, 0)->pc, address_of("fault"));
    dwk_core_close(partial);
    dwk_object_close(cut);
    assert_status(dwk_core_open(program, &partial, &error), DWK_E_NOT_OBJECT);
}
END_TEST

/* qemu writes no RISC-V cores. The kernel's `elf_prstatus` is AArch64's up to the registers, which
 * are the program counter and then x1 to x31: so this relabels the AArch64 core. */
START_TEST(riscv_keeps_its_pc_in_the_slot_of_x0)
{
    static uint8_t copy[4096];
    start(2);
    memcpy(copy, dwk_object_get_info(file)->bytes.data, sizeof copy);
    copy[offsetof(Elf64_Ehdr, e_machine)] = EM_RISCV;
    finish();
    assert_ok(dwk_object_open_memory((dwk_bytes){copy, sizeof copy}, NULL, NULL, &file, &error));
    assert_ok(dwk_core_open(file, &core, &error));
    ck_assert_uint_eq(dwk_core_thread_by_index(core, 0)->pc, 0x100);
    ck_assert_uint_eq(dwk_core_thread_by_index(core, 0)->thread_pointer, 0x104);
    ck_assert_uint_eq(register_value(0), 0);
    ck_assert_uint_eq(register_value(30), 0x100 + 30);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("cores");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_loop_test(tests, registers_have_their_dwarf_numbers, 0, COUNT(targets));
    tcase_add_loop_test(tests, gdb_records_vectors_memory_and_files, 0, 2);
    tcase_add_test(tests, a_core_that_is_cut_short_keeps_its_threads);
    tcase_add_test(tests, riscv_keeps_its_pc_in_the_slot_of_x0);
    return run_tests(tests);
}
