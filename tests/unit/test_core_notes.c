/* Notes of AArch64 cores that Linux writes and qemu does not, in both byte orders. */
#include "support/support.h"

#include <dwarf/lowlevel/reader.h>
#include <dwarf/object/core.h>

#include <elf.h>
#include <string.h>

enum {
    NOTES = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr),
    STATUS_SIZE = 392, /* of `elf_prstatus` */
    STATUS_ID = 32,
    VG = 46, /* the register that holds the vector length */
};

static uint8_t image[2048];
static size_t end;
static bool big_endian;
static dwk_error error;
static dwk_object *object;
static dwk_core *core;

static void put(size_t offset, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        image[offset + (big_endian ? size - 1 - i : i)] = (uint8_t)(value >> 8 * i);
}

#define PUT_FIELD(start, type, field, value)                                                       \
    put((start) + offsetof(type, field), value, sizeof(((type *)NULL)->field))
#define PUT_HEADER(field, value) PUT_FIELD(0, Elf64_Ehdr, field, value)
#define PUT_SEGMENT(field, value) PUT_FIELD(sizeof(Elf64_Ehdr), Elf64_Phdr, field, value)

static void start(bool is_big_endian)
{
    big_endian = is_big_endian;
    end = NOTES;
    memset(image, 0, sizeof image);
    memcpy(image, ELFMAG, sizeof ELFMAG);
    image[EI_CLASS] = ELFCLASS64;
    image[EI_DATA] = big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    image[EI_VERSION] = EV_CURRENT;
    PUT_HEADER(e_type, ET_CORE);
    PUT_HEADER(e_machine, EM_AARCH64);
    PUT_HEADER(e_version, EV_CURRENT);
    PUT_HEADER(e_phoff, sizeof(Elf64_Ehdr));
    PUT_HEADER(e_phentsize, sizeof(Elf64_Phdr));
    PUT_HEADER(e_phnum, 1);
    PUT_SEGMENT(p_type, PT_NOTE);
    PUT_SEGMENT(p_offset, NOTES);
}

/* Returns the offset of the note's contents, which start as zeros. */
static size_t add_note(const char *owner, uint32_t type, size_t size)
{
    put(end, strlen(owner) + 1, 4);
    put(end + 4, size, 4);
    put(end + 8, type, 4);
    memcpy(image + end + 12, owner, strlen(owner) + 1);
    size_t contents = end + 20;
    end = contents + size;
    PUT_SEGMENT(p_filesz, end - NOTES);
    return contents;
}

static void add_thread(uint32_t id, uint16_t vector_bytes, uint64_t thread_pointer)
{
    put(add_note("CORE", NT_PRSTATUS, STATUS_SIZE) + STATUS_ID, id, 4);
    put(add_note("LINUX", NT_ARM_TLS, 8), thread_pointer, 8);
    put(add_note("LINUX", NT_ARM_SVE, 16) + 8, vector_bytes, 2);
}

static dwk_status open_core(void)
{
    assert_ok(dwk_object_open_memory((dwk_bytes){image, end}, NULL, NULL, &object, &error));
    return dwk_core_open(object, &core, &error);
}

static void finish(void)
{
    dwk_core_close(core);
    dwk_object_close(object);
    core = NULL;
    object = NULL;
}

static uint64_t granules_of(size_t thread)
{
    dwk_bytes value;
    assert_ok(dwk_core_register(core, thread, VG, &value));
    dwk_reader reader = dwk_reader_begin(value, big_endian);
    return dwk_read_u64(&reader);
}

START_TEST(notes_belong_to_the_thread_before_them)
{
    start(_i);
    add_thread(70, 32, 0x7f0000001000);
    add_thread(71, 256, 0x7f0000002000);
    assert_ok(open_core());
    ck_assert_uint_eq(dwk_core_thread_by_index(core, 1)->id, 71);
    ck_assert_uint_eq(dwk_core_thread_by_index(core, 0)->thread_pointer, 0x7f0000001000);
    ck_assert_uint_eq(dwk_core_thread_by_index(core, 1)->thread_pointer, 0x7f0000002000);
    ck_assert_uint_eq(granules_of(0), 4);
    ck_assert_uint_eq(granules_of(1), 32);
}
END_TEST

START_TEST(the_signature_mask_is_that_of_code)
{
    start(_i);
    add_thread(70, 16, 0);
    size_t masks = add_note("LINUX", NT_ARM_PAC_MASK, 16);
    put(masks, 0x007f000000000000, 8);
    put(masks + 8, 0xff7f000000000000, 8);
    assert_ok(open_core());
    ck_assert_uint_eq(dwk_core_get_info(core)->signature_mask, 0xff7f000000000000);
}
END_TEST

START_TEST(a_short_thread_is_refused)
{
    start(false);
    add_note("CORE", NT_PRSTATUS, 120);
    assert_status(open_core(), DWK_E_TRUNCATED);
}
END_TEST

START_TEST(a_short_list_of_files_is_refused)
{
    start(false);
    add_thread(70, 16, 0);
    put(add_note("CORE", NT_FILE, 40), 2, 8);
    assert_status(open_core(), DWK_E_TRUNCATED);
}
END_TEST

START_TEST(a_core_needs_a_thread)
{
    start(false);
    add_note("LINUX", NT_ARM_TLS, 8);
    assert_status(open_core(), DWK_E_MALFORMED);
}
END_TEST

START_TEST(other_machines_are_unsupported)
{
    start(true);
    add_thread(70, 16, 0);
    PUT_HEADER(e_machine, EM_68K);
    assert_status(open_core(), DWK_E_UNSUPPORTED);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("core notes");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_loop_test(tests, notes_belong_to_the_thread_before_them, 0, 2);
    tcase_add_loop_test(tests, the_signature_mask_is_that_of_code, 0, 2);
    tcase_add_test(tests, a_short_thread_is_refused);
    tcase_add_test(tests, a_short_list_of_files_is_refused);
    tcase_add_test(tests, a_core_needs_a_thread);
    tcase_add_test(tests, other_machines_are_unsupported);
    return run_tests(tests);
}
