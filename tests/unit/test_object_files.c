/* Opening objects, and their sections, relocations and symbols. */
#include "support/support.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/lowlevel/reader.h>
#include <dwarf/object/archive.h>

#include <elf.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static dwk_error error;

static const char *input(const char *name)
{
    return fixture("inputs/object-files", name);
}

static dwk_object *open_path(const char *path)
{
    dwk_object *object;
    assert_ok(dwk_object_open(path, NULL, &object, &error));
    return object;
}

static dwk_bytes data_of(const dwk_object *object, const char *name)
{
    const dwk_object_section *section = dwk_object_section_by_name(object, name, 0);
    ck_assert_msg(section, "no %s", name);
    dwk_bytes data;
    assert_ok(dwk_object_section_data(object, section->index, &data, &error));
    return data;
}

static const dwk_symbol *named(const dwk_object *object, const char *name)
{
    const dwk_symbol *symbol;
    assert_ok(dwk_object_symbol_by_name(object, name, &symbol, &error));
    return symbol;
}

static void assert_same_section(const dwk_object *left, const dwk_object *right, const char *name)
{
    dwk_bytes expected = data_of(left, name), data = data_of(right, name);
    ck_assert_uint_eq(data.size, expected.size);
    ck_assert_int_eq(memcmp(data.data, expected.data, data.size), 0);
}

/* The DWARF at the start of a symbol must give its name and that line. */
static void assert_function(const dwk_object *object, const char *name, uint32_t line)
{
    dwk_context *context;
    assert_ok(dwk_context_open_object(object, NULL, &context, &error));
    dwk_source_frame frames[2];
    size_t count;
    assert_ok(dwk_address_frames(context, named(object, name)->address, frames, 2, &count, &error));
    ck_assert_uint_eq(frames[0].flags & DWK_SOURCE_FROM_SYMBOL, 0);
    ck_assert_str_eq(frames[count - 1].function, name);
    dwk_source_position declared;
    assert_ok(dwk_die_declared_at(&frames[count - 1].die, &declared, &error));
    ck_assert_uint_eq(declared.line, line);
    dwk_context_close(context);
}

START_TEST(every_compression_gives_the_plain_bytes)
{
    static const char *const files[] = {"zlib-gnu", "zlib", "zstd"};
    dwk_object *plain = open_path(fixture("cases/compressed-sections", "plain"));
    dwk_object *packed = open_path(fixture("cases/compressed-sections", files[_i]));
    const dwk_object_section *strings = dwk_object_section_by_name(packed, ".debug_str", 0);
    ck_assert_str_eq(strings->name, _i == 0 ? ".zdebug_str" : ".debug_str");
    ck_assert(strings->flags & DWK_OBJECT_SECTION_COMPRESSED);
    ck_assert_uint_gt(strings->size, 200 * strings->stored_size);
    assert_same_section(plain, packed, ".debug_str");
    assert_same_section(plain, packed, ".debug_info");
    assert_function(packed, "entry", 6);
    dwk_object_close(packed);
    dwk_object_close(plain);
}
END_TEST

START_TEST(limits_cost_only_the_large_section)
{
    dwk_object_options options = {.struct_size = sizeof options};
    *(_i ? &options.memory_limit : &options.inflated_limit) = 60000;
    dwk_object *object;
    assert_ok(
        dwk_object_open(fixture("cases/compressed-sections", "zstd"), &options, &object, &error));
    dwk_bytes data;
    size_t index = dwk_object_section_by_name(object, ".debug_str", 0)->index;
    assert_status(dwk_object_section_data(object, index, &data, &error),
                  _i ? DWK_E_NO_MEMORY : DWK_E_LIMIT);
    ck_assert_str_eq(error.section, ".debug_str");
    ck_assert_uint_eq(data.size, 0);
    ck_assert_uint_gt(data_of(object, ".debug_info").size, 0);
    dwk_object_close(object);
}
END_TEST

static uint8_t *copy_of(dwk_bytes bytes)
{
    uint8_t *copy = malloc(bytes.size);
    ck_assert_ptr_nonnull(copy);
    return memcpy(copy, bytes.data, bytes.size);
}

START_TEST(a_wrong_inflated_size_is_an_error)
{
    static const uint64_t sizes[] = {100, 70000, 1 << 30};
    dwk_object *sound = open_path(fixture("cases/compressed-sections", "zlib"));
    const dwk_object_section *strings = dwk_object_section_by_name(sound, ".debug_str", 0);
    dwk_bytes file = dwk_object_get_info(sound)->bytes;
    uint8_t *copy = copy_of(file);
    uint64_t size = htole64(sizes[_i]);
    memcpy(copy + strings->file_offset + offsetof(Elf64_Chdr, ch_size), &size, sizeof size);
    dwk_object *object;
    assert_ok(dwk_object_open_memory((dwk_bytes){copy, file.size}, "copy", NULL, &object, &error));
    dwk_bytes data;
    assert_status(dwk_object_section_data(object, strings->index, &data, &error), DWK_E_MALFORMED);
    ck_assert_str_eq(error.file, "copy");
    dwk_object_close(object);
    dwk_object_close(sound);
    free(copy);
}
END_TEST

START_TEST(many_headers_for_the_same_bytes_are_refused)
{
    dwk_object *sound = open_path(input("unit.o"));
    dwk_bytes file = dwk_object_get_info(sound)->bytes;
    Elf64_Ehdr *header = (Elf64_Ehdr *)copy_of(file);
    Elf64_Shdr *sections = (Elf64_Shdr *)((uint8_t *)header + le64toh(header->e_shoff));
    for (size_t i = 1; i < le16toh(header->e_shnum); i++) {
        sections[i].sh_offset = 0;
        sections[i].sh_size = htole64(file.size);
    }
    dwk_object *object;
    assert_status(dwk_object_open_memory((dwk_bytes){(uint8_t *)header, file.size}, NULL, NULL,
                                         &object, &error),
                  DWK_E_LIMIT);
    dwk_object_close(sound);
    free(header);
}
END_TEST

static void *load_strings(void *object)
{
    dwk_bytes data;
    dwk_object_section_data(object, dwk_object_section_by_name(object, ".debug_str", 0)->index,
                            &data, NULL);
    return (void *)data.data;
}

START_TEST(threads_share_one_inflated_copy)
{
    dwk_object *object = open_path(fixture("cases/compressed-sections", "zlib"));
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, load_strings, object), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *data;
        pthread_join(threads[i], &data);
        ck_assert_ptr_eq(data, data_of(object, ".debug_str").data);
    }
    dwk_object_close(object);
}
END_TEST

static uint64_t variable_address(const dwk_context *context, const char *wanted)
{
    const dwk_unit *unit;
    assert_ok(dwk_unit_by_index(context, 0, &unit, &error));
    dwk_die_iter dies = dwk_die_begin(unit, 0);
    dwk_die die;
    for (const char *name = ""; strcmp(name, wanted) != 0;) {
        assert_ok(dwk_die_next(&dies, &die, &error));
        assert_ok(dwk_die_name(&die, &name, &error));
    }
    dwk_attr location;
    dwk_bytes expression;
    assert_ok(dwk_die_attr(&die, DWK_AT_location, &location, &error));
    assert_ok(dwk_attr_block(&location, &expression, &error));
    dwk_encoding encoding = dwk_unit_get_info(unit)->encoding;
    dwk_reader reader = dwk_reader_begin(expression, encoding.big_endian);
    if (dwk_read_u8(&reader) == DWK_OP_addr)
        return dwk_read_unsigned(&reader, encoding.address_size);
    uint64_t address;
    assert_ok(dwk_unit_address(unit, dwk_read_uleb128(&reader), &address, &error));
    return address;
}

static const char *const relocated[] = {"x86_64.o",    "i386.o",  "mips64el.o",    "mips64.o",
                                        "powerpc64.o", "armv7.o", "loongarch64.o", "bpfel.o",
                                        "sections.o",  "crel.o"};

START_TEST(relocations_give_names_and_addresses)
{
    dwk_object *object = open_path(fixture("cases/object-relocations", relocated[_i]));
    assert_function(object, "first", 2);
    assert_function(object, "second", 3);
    dwk_context *context;
    assert_ok(dwk_context_open_object(object, NULL, &context, &error));
    uint64_t late = variable_address(context, "late");
    const dwk_object_section *section = dwk_object_section_at(object, late);
    ck_assert_str_eq(section->name, ".data");
    ck_assert_uint_eq(late - section->address, 4);
    dwk_context_close(context);
    dwk_object_close(object);
}
END_TEST

START_TEST(riscv_pairs_give_differences)
{
    dwk_object *object = open_path(fixture("cases/riscv-relocations", "zeroed.o"));
    dwk_object *linked = open_path(fixture("cases/riscv-relocations", "zeroed"));
    ck_assert_uint_eq(data_of(object, ".debug_rnglists").data[14], 0x18);
    assert_same_section(linked, object, ".debug_rnglists");
    dwk_object_close(linked);
    dwk_object_close(object);

    dwk_context *context;
    assert_ok(
        dwk_context_open(fixture("cases/riscv-relocations", "calls.o"), NULL, &context, &error));
    uint64_t text = dwk_object_section_by_name(dwk_context_object(context), ".text", 0)->address;
    dwk_address_scopes scopes;
    assert_ok(dwk_address_scopes_find(context, text + 4, &scopes, &error));
    dwk_list_iter list;
    dwk_range range;
    assert_ok(dwk_die_ranges(&scopes.function, &list, &error));
    assert_ok(dwk_range_next(&list, &range, &error));
    ck_assert_uint_eq(range.begin - text, 4);
    ck_assert_uint_eq(range.end - text, 0x30);
    dwk_context_close(context);
}
END_TEST

START_TEST(an_unknown_relocation_is_reported_and_the_rest_applied)
{
    dwk_object *object = open_path(input("unknown.o"));
    size_t index = dwk_object_section_by_name(object, ".debug_info", 0)->index;
    for (int attempt = 0; attempt < 2; attempt++) {
        dwk_bytes data;
        assert_status(dwk_object_section_data(object, index, &data, &error), DWK_E_UNSUPPORTED);
        ck_assert_uint_eq(error.value, R_X86_64_GOTPCREL);
        ck_assert_uint_eq(error.offset, 4);
        ck_assert_str_eq(error.section, ".debug_info");
        ck_assert_mem_eq(data.data, BYTES(5, 0, 0, 0, 0, 0, 0, 0, 6, 0, 0, 0).data, 12);
    }
    dwk_object_close(object);
}
END_TEST

START_TEST(a_relocation_is_found_by_its_offset)
{
    static const char *const files[] = {"unit.o", "rel.o", "unit.obj", "wasm.o"};
    enum {
        UNIT_NAME_OFFSET = 18
    };
    dwk_object *object = open_path(input(files[_i]));
    size_t info = dwk_object_section_by_name(object, ".debug_info", 0)->index;
    dwk_relocation relocation;
    assert_ok(dwk_object_relocation_at(object, info, UNIT_NAME_OFFSET, &relocation, &error));
    ck_assert_str_eq(dwk_object_section_by_index(object, relocation.section)->name, ".debug_str");
    ck_assert_str_eq((const char *)data_of(object, ".debug_str").data + relocation.addend,
                     "unit.c");
    assert_status(dwk_object_relocation_at(object, info, 0, &relocation, &error), DWK_NOT_FOUND);
    dwk_object_close(object);
}
END_TEST

START_TEST(relocation_can_be_turned_off)
{
    dwk_object_options options = {.struct_size = sizeof options, .flags = DWK_OBJECT_NO_RELOCATION};
    dwk_object *object;
    assert_ok(dwk_object_open(input("unknown.o"), &options, &object, &error));
    ck_assert_uint_eq(data_of(object, ".debug_info").data[0], 0);
    ck_assert(!dwk_object_get_info(object)->made_up_addresses);
    dwk_object_close(object);
}
END_TEST

START_TEST(a_linked_file_is_not_relocated_again)
{
    dwk_object *object = open_path(input("kept-relocations"));
    const dwk_object_section *info = dwk_object_section_by_name(object, ".debug_info", 0);
    ck_assert_ptr_nonnull(dwk_object_section_by_name(object, ".rela.debug_info", 0));
    ck_assert_ptr_eq(data_of(object, ".debug_info").data,
                     dwk_object_get_info(object)->bytes.data + info->file_offset);
    dwk_object_close(object);
}
END_TEST

static const char *const containers[] = {"rel.o",   "module.ko", "many.o",      "big.obj",
                                         "arm64.o", "arm64",     "program.exe", "unit.obj",
                                         "wasm.o",  "full.wasm", "program"};

START_TEST(functions_are_told_apart)
{
    dwk_object *object = open_path(input(containers[_i]));
    assert_function(object, "bump", 3);
    assert_function(object, "twice", 8);
    if (strcmp(containers[_i], "module.ko") == 0)
        assert_function(object, "twice_too", 8);
    if (strcmp(containers[_i], "many.o") == 0 || strcmp(containers[_i], "big.obj") == 0)
        ck_assert_uint_gt(named(object, "twice")->section, 66000);
    dwk_object_close(object);
}
END_TEST

START_TEST(repeated_names_are_numbered)
{
    dwk_object *object = open_path(input("comdat.o"));
    const dwk_object_section *first = dwk_object_section_by_name(object, ".debug_types", 0);
    const dwk_object_section *second = dwk_object_section_by_name(object, ".debug_types", 1);
    ck_assert_uint_lt(first->index, second->index);
    ck_assert(second->flags & DWK_OBJECT_SECTION_GROUPED);
    ck_assert_ptr_null(dwk_object_section_by_name(object, ".debug_types", 2));
    dwk_object_close(object);
}
END_TEST

START_TEST(frames_are_found_without_section_headers)
{
    dwk_object *whole = open_path(input("program"));
    dwk_object *bare = open_path(input("no-headers"));
    assert_same_section(whole, bare, ".eh_frame");
    assert_same_section(whole, bare, ".eh_frame_hdr");
    ck_assert_uint_eq(dwk_object_get_info(bare)->build_id.size, 8);
    size_t count;
    const dwk_range *code = dwk_object_code_ranges(bare, &count);
    ck_assert_uint_eq(count, 1);
    ck_assert_uint_eq(code->begin, named(whole, "bump")->address);
    dwk_bytes bytes;
    assert_ok(dwk_object_bytes_at(bare, named(whole, "counter")->address, &bytes, &error));
    ck_assert_uint_eq(bytes.data[0], 41);
    dwk_object_close(bare);
    dwk_object_close(whole);
}
END_TEST

START_TEST(the_innermost_symbol_covers_an_address)
{
    static const struct {
        uint64_t offset;
        const char *name;
    } expected[] = {{0, "outer"}, {5, "outer"},  {8, "inner"}, {15, "inner"}, {16, "outer"},
                    {32, NULL},   {48, "alias"}, {79, "bare"}, {95, "last"},  {96, NULL}};
    dwk_object *object = open_path(input("symbols.o"));
    uint64_t start = named(object, "outer")->address;
    for (size_t i = 0; i < COUNT(expected); i++) {
        const dwk_symbol *symbol;
        dwk_status status = dwk_object_symbol_at(object, start + expected[i].offset, &symbol, NULL);
        ck_assert_pstr_eq(status == DWK_OK ? symbol->name : NULL, expected[i].name);
    }
    ck_assert_str_eq(dwk_object_section_at(object, start + 96)->name, ".text");
    dwk_object_close(object);
}
END_TEST

START_TEST(macho_names_are_restored)
{
    dwk_object *object = open_path(fixture("cases/macho-dwarf5", "prog.dSYM"));
    ck_assert_uint_eq(dwk_object_get_info(object)->kind, DWK_OBJECT_KIND_DSYM);
    ck_assert_str_eq(dwk_object_section_by_name(object, ".debug_str_offsets", 0)->name,
                     "__debug_str_offs");
    ck_assert_str_eq(named(object, "main")->stored_name, "_main");
    dwk_bytes code;
    assert_status(dwk_object_bytes_at(object, named(object, "main")->address, &code, &error),
                  DWK_NOT_FOUND);
    assert_function(object, "main", 2);
    dwk_object_close(object);
    object = open_path(fixture("cases/macho-dwarf5", "map-only/prog"));
    assert_function(object, "main", 2);
    dwk_object_close(object);
}
END_TEST

START_TEST(wasm_addresses_count_from_the_code_section)
{
    dwk_object *object = open_path(fixture("cases/wasm-tombstones", _i ? "v5.wasm" : "v4.wasm"));
    ck_assert_uint_eq(named(object, "kept")->address, 2);
    ck_assert_uint_eq(named(object, "kept")->size, 7);
    ck_assert_uint_eq(dwk_object_section_at(object, 7)->file_offset + 7, 0x3f);
    assert_function(object, "kept", 4);
    dwk_object_close(object);
}
END_TEST

START_TEST(descriptors_and_pipes_open)
{
    dwk_object *whole = open_path(input("unit.o"));
    dwk_bytes file = dwk_object_get_info(whole)->bytes;
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], file.data, file.size), (ssize_t)file.size);
    close(ends[1]);
    ends[1] = open(input("unit.o"), O_RDONLY);
    dwk_object_options options = {.struct_size = sizeof options, .flags = DWK_OBJECT_READ};
    for (int i = 0; i < 2; i++) {
        dwk_object *object;
        assert_ok(dwk_object_open_descriptor(ends[i], NULL, &options, &object, &error));
        close(ends[i]);
        assert_same_section(whole, object, ".debug_info");
        dwk_object_close(object);
    }
    dwk_object_close(whole);
}
END_TEST

START_TEST(other_kinds_of_file_are_named)
{
    static const char *const kinds[][2] = {{"bitcode.o", "LLVM bitcode"},
                                           {"xcoff.o", "XCOFF"},
                                           {"codeview.pdb", "PDB"},
                                           {"unit.c", "text"},
                                           {"empty", "empty"},
                                           {"gnu.a", "archive"},
                                           {"thin", "directory"}};
    dwk_object *object;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *path = input(kinds[i][0]);
        assert_status(dwk_object_open(path, NULL, &object, &error), DWK_E_NOT_OBJECT);
        ck_assert_ptr_eq(error.file, path);
        ck_assert_ptr_nonnull(strstr(error.detail ? error.detail : error.what, kinds[i][1]));
    }
    assert_status(dwk_object_open(input("absent"), NULL, &object, &error), DWK_E_IO);
    ck_assert_int_eq(error.system_error, ENOENT);
}
END_TEST

/* Reads all that there is, and gives the worst outcome. */
static dwk_status read_everything(dwk_bytes file, const dwk_object_options *options)
{
    dwk_archive *archive;
    dwk_status worst = dwk_archive_open_memory(file, NULL, options, &archive, NULL);
    const dwk_archive_entry *member;
    for (size_t i = 0; worst == DWK_OK; i++) {
        dwk_object *object = NULL;
        worst = dwk_archive_member_by_index(archive, i, &member, NULL);
        if (worst == DWK_OK)
            worst = dwk_archive_open_member(archive, i, &object, NULL);
        for (size_t s = 0; worst == DWK_OK && s < dwk_object_section_count(object); s++) {
            dwk_bytes data;
            dwk_relocation relocation;
            worst = dwk_object_section_data(object, s, &data, NULL);
            dwk_status status = dwk_object_relocation_at(object, s, 6, &relocation, NULL);
            worst = status < 0 ? status : worst;
        }
        const dwk_symbol *symbol;
        const dwk_debug_map_entry *entry;
        for (int query = 0; worst == DWK_OK && query < 3; query++) {
            dwk_status status = query == 0 ? dwk_object_symbol_at(object, 2, &symbol, NULL)
                                : query == 1
                                    ? dwk_object_symbol_by_name(object, "f", &symbol, NULL)
                                    : dwk_object_debug_map_by_index(object, 0, &entry, NULL);
            worst = status < 0 ? status : worst;
        }
        dwk_object_close(object);
    }
    dwk_archive_close(archive);
    return worst == DWK_END ? DWK_OK : worst;
}

static const char *const small[] = {"unit.o",   "rel.o",     "program",     "arm64.o",
                                    "unit.obj", "wasm.o",    "full.wasm",   "gnu.a",
                                    "bsd.a",    "universal", "universal.a", "program.exe"};

static dwk_bytes read_file(const char *path)
{
    int descriptor = open(path, O_RDONLY);
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    uint8_t *data = malloc(size);
    ck_assert_int_eq(pread(descriptor, data, size, 0), (ssize_t)size);
    close(descriptor);
    return (dwk_bytes){data, size};
}

START_TEST(a_file_that_is_cut_short_is_an_error)
{
    dwk_bytes file = read_file(input(small[_i]));
    assert_ok(read_everything(file, NULL));
    for (size_t eighths = 1; eighths < 8; eighths++) {
        dwk_bytes part = {file.data, file.size * eighths / 8};
        part.data = copy_of(part);
        ck_assert_int_lt(read_everything(part, NULL), 0);
        free((void *)part.data);
    }
    free((void *)file.data);
}
END_TEST

typedef struct rationed {
    size_t left;
    size_t live;
} rationed;

static void *allocate_ration(void *user, size_t size)
{
    rationed *ration = user;
    if (ration->left == 0)
        return NULL;
    ration->left--;
    ration->live += size;
    return malloc(size);
}

static void release_ration(void *user, void *memory, size_t size)
{
    ((rationed *)user)->live -= size;
    free(memory);
}

START_TEST(every_allocation_may_fail)
{
    dwk_bytes file = read_file(input(small[_i]));
    rationed ration;
    dwk_allocator allocator = {allocate_ration, release_ration, &ration};
    dwk_object_options options = {.struct_size = sizeof options, .allocator = &allocator};
    dwk_status status = DWK_E_NO_MEMORY;
    size_t allowed = 0;
    for (; status == DWK_E_NO_MEMORY; allowed++) {
        ration = (rationed){.left = allowed};
        status = read_everything(file, &options);
        ck_assert_uint_eq(ration.live, 0);
    }
    assert_ok(status);
    ck_assert_uint_gt(allowed, 5);
    free((void *)file.data);
}
END_TEST

/* As the `.dwo` files of a large program are. */
START_TEST(more_files_are_open_than_a_process_may_map)
{
    enum {
        FILE_COUNT = 66000
    };
    static dwk_object *objects[FILE_COUNT];
    const Elf32_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
        .e_version = htole32(EV_CURRENT)};
    FILE *file = tmpfile();
    ck_assert(file && fwrite(&header, sizeof header, 1, file) == 1 && fflush(file) == 0);
    size_t opened = 0;
    while (opened < FILE_COUNT &&
           dwk_object_open_descriptor(fileno(file), "a", NULL, &objects[opened], NULL) == DWK_OK)
        opened++;
    ck_assert_uint_eq(opened, FILE_COUNT);
    while (opened > 0)
        dwk_object_close(objects[--opened]);
    ck_assert_int_eq(fclose(file), 0);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("object files");
    tcase_add_loop_test(tests, every_compression_gives_the_plain_bytes, 0, 3);
    tcase_add_loop_test(tests, limits_cost_only_the_large_section, 0, 2);
    tcase_add_loop_test(tests, a_wrong_inflated_size_is_an_error, 0, 3);
    tcase_add_test(tests, many_headers_for_the_same_bytes_are_refused);
    tcase_add_test(tests, threads_share_one_inflated_copy);
    tcase_add_loop_test(tests, relocations_give_names_and_addresses, 0, COUNT(relocated));
    tcase_add_test(tests, riscv_pairs_give_differences);
    tcase_add_test(tests, an_unknown_relocation_is_reported_and_the_rest_applied);
    tcase_add_loop_test(tests, a_relocation_is_found_by_its_offset, 0, 4);
    tcase_add_test(tests, relocation_can_be_turned_off);
    tcase_add_test(tests, a_linked_file_is_not_relocated_again);
    tcase_add_loop_test(tests, functions_are_told_apart, 0, COUNT(containers));
    tcase_add_test(tests, repeated_names_are_numbered);
    tcase_add_test(tests, frames_are_found_without_section_headers);
    tcase_add_test(tests, the_innermost_symbol_covers_an_address);
    tcase_add_test(tests, macho_names_are_restored);
    tcase_add_loop_test(tests, wasm_addresses_count_from_the_code_section, 0, 2);
    tcase_add_test(tests, descriptors_and_pipes_open);
    tcase_add_test(tests, other_kinds_of_file_are_named);
    tcase_add_loop_test(tests, a_file_that_is_cut_short_is_an_error, 0, COUNT(small));
    tcase_add_loop_test(tests, every_allocation_may_fail, 0, COUNT(small));
    tcase_add_test(tests, more_files_are_open_than_a_process_may_map);
    return run_tests(tests);
}
