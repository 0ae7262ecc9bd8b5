/* Keeps the list of modules: the loader's, and the code that a JIT registers. */
#include "backtrace/elf_image.h"
#include "backtrace/internal.h"
#include "backtrace/machine.h"
#include "backtrace/probe.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

enum {
    LARGEST_HEADER = 4096
};

/* The running program's file, even if it has been renamed or deleted. */
static const char program_path[] = "/proc/self/exe";

static dwk_bytes bytes_at(uintptr_t address, size_t size)
{
    return (dwk_bytes){(const uint8_t *)address, size};
}

static dwki_loaded_module *new_module(dwk_backtrace *backtrace, dwki_module_kind kind,
                                      dwk_range code, const char *name, dwk_error *error)
{
    dwki_arena arena = {.memory = &backtrace->memory};
    dwki_loaded_module *module = dwki_arena_allocate(&arena, 1, sizeof *module, error);
    const char *copy = dwki_arena_join(&arena, (const char *[]){name, NULL}, error);
    if (!module || !copy) {
        dwki_arena_release(&arena);
        return NULL;
    }
    module->kind = kind;
    module->code = code;
    module->name = copy;
    module->arena = arena;
    return module;
}

static void release_module(dwk_backtrace *backtrace, dwki_loaded_module *module)
{
    if (module->debug)
        backtrace->close_debug(module->debug);
    dwki_arena arena = module->arena;
    dwki_arena_release(&arena);
}

static dwk_status copy_bytes(dwki_loaded_module *module, dwk_bytes bytes, dwk_bytes *copy,
                             dwk_error *error)
{
    void *block = dwki_arena_keep(&module->arena, bytes.data, bytes.size, 1, error);
    if (!block)
        return DWK_E_NO_MEMORY;
    *copy = (dwk_bytes){block, bytes.size};
    return DWK_OK;
}

static void remove_module(dwk_backtrace *backtrace, dwki_loaded_module *module)
{
    dwki_modules_retire(&backtrace->modules, module);
    dwki_rules_forget(&backtrace->rules, module->code);
}

static void release_retired(dwk_backtrace *backtrace)
{
    dwki_module_list *list = &backtrace->modules;
    while (list->retired && list->readers == 0) {
        dwki_loaded_module *module = list->retired;
        list->retired = module->next_retired;
        release_module(backtrace, module);
    }
}

/* One of the modules that have code in `range`, or NULL. */
static dwki_loaded_module *overlapping(dwk_backtrace *backtrace, dwk_range range)
{
    dwki_loaded_module *module = dwki_modules_before(&backtrace->modules, range.end - 1);
    return module && module->code.end > range.begin ? module : NULL;
}

bool dwki_module_is_loaded(const dwki_loaded_module *module)
{
    if (module->kind != DWKI_MODULE_LIBRARY)
        return true;
    dwki_window window = {0};
    for (size_t i = 0; i + sizeof(uintptr_t) <= module->header.size; i += sizeof(uintptr_t)) {
        uintptr_t word;
        if (!dwki_read_word(&window, (uintptr_t)module->header.data + i, &word) ||
            memcmp(&word, module->header_copy.data + i, sizeof word) != 0)
            return false;
    }
    return true;
}

static dwk_status map_if_same(const char *path, dwk_bytes header, dwk_bytes *file, dwk_error *error)
{
    DWKI_TRY(dwki_map_file(path, file, error));
    if (header.size == 0 ||
        (file->size >= header.size && memcmp(file->data, header.data, header.size) == 0))
        return DWK_OK;
    dwki_unmap(*file);
    return dwki_fail(error, DWK_E_MISSING, "the file has changed since it was loaded");
}

dwk_status dwki_module_map_file(const dwki_loaded_module *module, dwk_bytes *file, dwk_error *error)
{
    if (module->kind == DWKI_MODULE_PROGRAM &&
        map_if_same(program_path, module->header_copy, file, NULL) == DWK_OK)
        return DWK_OK;
    return map_if_same(module->name, module->header_copy, file, error);
}

/* What a loaded file's program headers say. */
typedef struct loaded_layout {
    dwk_range code;
    dwk_bytes header;
    dwk_bytes eh_frame_hdr;
} loaded_layout;

static loaded_layout read_layout(const struct dl_phdr_info *info)
{
    loaded_layout layout = {.code = {UINT64_MAX, 0}};
    size_t header_size = sizeof(Elf64_Ehdr) + info->dlpi_phnum * sizeof(Elf64_Phdr);
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uint64_t begin = info->dlpi_addr + segment->p_vaddr;
        uint64_t file_end = segment->p_offset + segment->p_filesz;
        bool loaded = segment->p_type == PT_LOAD;
        if (loaded && segment->p_flags & PF_X) {
            layout.code.begin = begin < layout.code.begin ? begin : layout.code.begin;
            layout.code.end = begin + segment->p_memsz;
        }
        if (loaded && segment->p_offset == 0 && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            layout.header = bytes_at(begin, segment->p_filesz);
        if (segment->p_type == PT_NOTE && file_end > header_size && file_end <= LARGEST_HEADER)
            header_size = file_end;
        if (segment->p_type == PT_GNU_EH_FRAME)
            layout.eh_frame_hdr = bytes_at(begin, segment->p_memsz);
    }
    if (layout.header.size > header_size)
        layout.header.size = header_size;
    return layout;
}

/* From `address` to the end of the readable segment that holds it. Empty if none does. */
static dwk_bytes loaded_from(const struct dl_phdr_info *info, uint64_t address)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uint64_t offset = address - (info->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && offset < segment->p_filesz)
            return bytes_at(address, segment->p_filesz - offset);
    }
    return (dwk_bytes){0};
}

/* With no `.eh_frame_hdr`, as in a static program, only the file says where `.eh_frame` is. */
static dwk_bytes eh_frame_by_section(const struct dl_phdr_info *info,
                                     const dwki_loaded_module *module)
{
    dwk_bytes file;
    dwk_bytes bytes = {0};
    if (dwki_module_map_file(module, &file, NULL) != DWK_OK)
        return bytes;
    dwki_elf_image image;
    Elf64_Shdr section;
    if (dwki_elf_parse(file, module->name, &image, NULL) == DWK_OK &&
        dwki_elf_find(&image, ".eh_frame", &section)) {
        bytes = loaded_from(info, info->dlpi_addr + section.sh_addr);
        bytes.size = bytes.size < section.sh_size ? bytes.size : section.sh_size;
    }
    dwki_unmap(file);
    return bytes;
}

/* Damage in a module's tables only costs the frames that need them. */
static dwk_status find_frames(const struct dl_phdr_info *info, dwk_bytes eh_frame_hdr,
                              dwki_loaded_module *module, dwk_error *error)
{
    dwki_loaded_frames *table = &module->frames;
    uintptr_t address = (uintptr_t)eh_frame_hdr.data;
    dwk_eh_frame_hdr hdr;
    dwk_bytes eh_frame = {0};
    if (loaded_from(info, address).size >= eh_frame_hdr.size &&
        dwk_eh_frame_hdr_read(eh_frame_hdr, address, sizeof(void *), DWKI_BIG_ENDIAN, &hdr, NULL) ==
            DWK_OK)
        eh_frame = loaded_from(info, hdr.eh_frame);
    if (eh_frame.size > 0)
        table->hdr = hdr;
    else
        eh_frame = eh_frame_by_section(info, module);
    dwki_frame_table_place(table, eh_frame, (uintptr_t)eh_frame.data);
    if (table->hdr.count == 0 &&
        dwki_frame_table_index(table, &module->arena, NULL) == DWK_E_NO_MEMORY)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    return DWK_OK;
}

static dwki_module_kind kind_of(const struct dl_phdr_info *info, const loaded_layout *layout)
{
    if (layout->header.data && (uintptr_t)layout->header.data == getauxval(AT_SYSINFO_EHDR))
        return DWKI_MODULE_VDSO;
    return (uintptr_t)info->dlpi_phdr == getauxval(AT_PHDR) ? DWKI_MODULE_PROGRAM
                                                            : DWKI_MODULE_LIBRARY;
}

/* Absolute, since the program may change directory before it prints. */
static const char *name_of(const struct dl_phdr_info *info, const loaded_layout *layout,
                           dwki_module_kind kind, char *buffer)
{
    if (kind == DWKI_MODULE_VDSO)
        return "[vdso]";
    /* /proc may be absent, or may name the loader, if that was run as a command. */
    bool program = kind == DWKI_MODULE_PROGRAM;
    dwk_bytes file;
    if (program && map_if_same(program_path, layout->header, &file, NULL) == DWK_OK) {
        dwki_unmap(file);
        return realpath(program_path, buffer) ? buffer : program_path;
    }
    const char *name = program ? (const char *)getauxval(AT_EXECFN) : info->dlpi_name;
    return realpath(name, buffer) ? buffer : name;
}

static bool is_same(const dwki_loaded_module *module, const struct dl_phdr_info *info,
                    const loaded_layout *layout)
{
    return module->kind != DWKI_MODULE_GENERATED && module->bias == info->dlpi_addr &&
           module->code.begin == layout->code.begin && module->code.end == layout->code.end &&
           module->header.data == layout->header.data && dwki_module_is_loaded(module);
}

static dwk_status list_loaded(dwk_backtrace *backtrace, const struct dl_phdr_info *info,
                              dwk_error *error)
{
    loaded_layout layout = read_layout(info);
    if (layout.code.begin >= layout.code.end)
        return DWK_OK;
    dwki_loaded_module *module;
    while ((module = overlapping(backtrace, layout.code))) {
        module->listed = is_same(module, info, &layout);
        if (module->listed)
            return DWK_OK;
        remove_module(backtrace, module);
    }

    char path[PATH_MAX];
    dwki_module_kind kind = kind_of(info, &layout);
    module = new_module(backtrace, kind, layout.code, name_of(info, &layout, kind, path), error);
    if (!module)
        return DWK_E_NO_MEMORY;
    module->bias = info->dlpi_addr;
    module->header = layout.header;
    module->listed = true;
    dwk_status status = copy_bytes(module, layout.header, &module->header_copy, error);
    if (status == DWK_OK)
        status = find_frames(info, layout.eh_frame_hdr, module, error);
    if (status == DWK_OK)
        dwki_modules_insert(&backtrace->modules, module);
    else
        release_module(backtrace, module);
    return status;
}

typedef struct listing {
    dwk_backtrace *backtrace;
    dwk_status status;
    dwk_error *error;
} listing;

static int visit_loaded(struct dl_phdr_info *info, size_t size, void *user)
{
    (void)size;
    listing *state = user;
    state->status = list_loaded(state->backtrace, info, state->error);
    return state->status != DWK_OK;
}

dwk_status dwk_backtrace_refresh(dwk_backtrace *backtrace, dwk_error *error)
{
    dwki_lock_acquire(&backtrace->lock);
    listing state = {backtrace, DWK_OK, error};
    dl_iterate_phdr(visit_loaded, &state);
    for (dwki_loaded_module *module = backtrace->modules.first[0]; module;
         module = module->next[0]) {
        if (state.status == DWK_OK && !module->listed && module->kind != DWKI_MODULE_GENERATED)
            remove_module(backtrace, module);
        module->listed = false;
    }
    release_retired(backtrace);
    dwki_lock_release(&backtrace->lock);
    return state.status;
}

static dwk_status add_generated(dwk_backtrace *backtrace, const char *name, dwk_range code,
                                dwk_bytes eh_frame, dwk_error *error)
{
    if (code.begin >= code.end)
        return dwki_fail(error, DWK_E_ARGUMENT, "the code to register is empty");
    if (overlapping(backtrace, code))
        return dwki_fail(error, DWK_E_ARGUMENT, "the code overlaps a module or registered code");
    dwki_loaded_module *module = new_module(backtrace, DWKI_MODULE_GENERATED, code, name, error);
    if (!module)
        return DWK_E_NO_MEMORY;
    dwk_bytes copy;
    dwk_status status = copy_bytes(module, eh_frame, &copy, error);
    if (status == DWK_OK) {
        dwki_frame_table_place(&module->frames, copy, (uintptr_t)eh_frame.data);
        status = dwki_frame_table_index(&module->frames, &module->arena, error);
    }
    if (status == DWK_OK)
        dwki_modules_insert(&backtrace->modules, module);
    else
        release_module(backtrace, module);
    return status;
}

dwk_status dwk_backtrace_add_code(dwk_backtrace *backtrace, const char *name, const void *code,
                                  size_t code_size, dwk_bytes eh_frame, dwk_error *error)
{
    dwk_range range = {(uintptr_t)code, (uintptr_t)code + code_size};
    dwki_lock_acquire(&backtrace->lock);
    dwk_status status =
        add_generated(backtrace, name ? name : "[generated]", range, eh_frame, error);
    dwki_lock_release(&backtrace->lock);
    return status;
}

dwk_status dwk_backtrace_remove_code(dwk_backtrace *backtrace, const void *code, dwk_error *error)
{
    (void)error;
    dwki_lock_acquire(&backtrace->lock);
    dwki_loaded_module *module = dwki_modules_at(&backtrace->modules, (uintptr_t)code);
    bool found =
        module && module->kind == DWKI_MODULE_GENERATED && module->code.begin == (uintptr_t)code;
    if (found)
        remove_module(backtrace, module);
    release_retired(backtrace);
    dwki_lock_release(&backtrace->lock);
    return found ? DWK_OK : DWK_NOT_FOUND;
}

dwk_status dwk_backtrace_open(const dwk_backtrace_options *options, dwk_backtrace **backtrace,
                              dwk_error *error)
{
    dwk_backtrace_options known;
    dwki_options_copy(&known, sizeof known, options);
    *backtrace = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwk_backtrace *opened = dwki_allocate_owner(known.allocator, 0, sizeof *opened, error);
    if (!opened)
        return DWK_E_NO_MEMORY;
    opened->lock = DWKI_LOCK_INIT;
    dwk_target target = dwki_native_target();
    uint64_t signature_mask = ~dwki_strip_signature(UINT64_MAX >> 9); /* all ones below bit 55 */
    dwki_unwind_machine_init(&opened->machine, &target, signature_mask);

    dwk_status status = dwk_backtrace_refresh(opened, error);
    if (status == DWK_OK)
        *backtrace = opened;
    else
        dwk_backtrace_close(opened);
    return status;
}

void dwk_backtrace_close(dwk_backtrace *backtrace)
{
    if (!backtrace)
        return;
    while (backtrace->modules.first[0])
        dwki_modules_retire(&backtrace->modules, backtrace->modules.first[0]);
    backtrace->modules.readers = 0; /* a handler may have left a capture by a long jump */
    release_retired(backtrace);
    dwki_lock_destroy(&backtrace->lock);
    dwki_release(&backtrace->memory, backtrace);
}
