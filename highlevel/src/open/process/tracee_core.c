/* Describes a stopped process as Linux would in a core file, in the host's byte order. ptrace gives
 * each set of registers just as a core's note holds it. */
#include "open/process/tracee.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE = 4096,
    REGISTER_SET_SIZE = 1024,  /* of a longer one, only the start is wanted */
    NOTE_RISCV_VECTOR = 0x901, /* which older C libraries do not name */
    NAME_SIZE = 16,
    COMMAND_SIZE = 80,
};

/* Each architecture has a few of these. */
static const uint32_t register_notes[] = {
    NT_FPREGSET,     NT_PRXFPREG, NT_386_TLS, NT_ARM_TLS,        NT_ARM_SVE,
    NT_ARM_PAC_MASK, NT_ARM_VFP,  NT_PPC_VMX, NOTE_RISCV_VECTOR,
};

/* A line of /proc/PID/maps. */
typedef struct live_mapping {
    dwk_range range;
    uint64_t file_offset;
    uint32_t flags; /* PF_* */
    bool is_shared;
    const char *path;
    bool has_segment;
    size_t image_offset, image_size; /* of what the core holds of it */
} live_mapping;

/* After a failure, further writes do nothing. */
typedef struct core_writer {
    dwki_tracee *tracee;
    dwki_byte_array *out;
    unsigned word;
    dwk_status status;
    dwk_error *error;
    dwki_byte_array maps;
    DWKI_ARRAY(live_mapping) mappings;
} core_writer;

/* Appends zeros, and gives their address or NULL. */
static uint8_t *extend(core_writer *w, size_t size)
{
    if (w->status == DWK_OK)
        w->status = DWKI_RESERVE(w->tracee->memory, w->out, size, w->error);
    if (w->status != DWK_OK)
        return NULL;
    w->out->count += size;
    return memset(w->out->items + w->out->count - size, 0, size);
}

static void put_bytes(core_writer *w, const void *bytes, size_t size)
{
    uint8_t *place = extend(w, size);
    if (place)
        memcpy(place, bytes, size);
}

static void put_u32(core_writer *w, uint32_t value)
{
    put_bytes(w, &value, sizeof value);
}

static void put_word(core_writer *w, uint64_t value)
{
    if (w->word == 8)
        put_bytes(w, &value, sizeof value);
    else
        put_u32(w, (uint32_t)value);
}

static void put_file(core_writer *w, const char *name, size_t limit)
{
    if (w->status == DWK_OK)
        w->status = dwki_tracee_read_file(w->tracee, name, limit, w->out, w->error);
}

static void patch(core_writer *w, size_t offset, const void *bytes, size_t size)
{
    if (w->status == DWK_OK)
        memcpy(w->out->items + offset, bytes, size);
}

/* Gives what end_note needs. */
static size_t begin_note(core_writer *w, uint32_t type)
{
    put_u32(w, sizeof "CORE");
    put_u32(w, 0);
    put_u32(w, type);
    put_bytes(w, "CORE\0\0\0", 8);
    return w->out->count;
}

static void end_note(core_writer *w, size_t start)
{
    uint32_t size = (uint32_t)(w->out->count - start);
    patch(w, start - 16, &size, sizeof size);
    extend(w, -size % 4);
}

/* A thread that did not stop gets zeros. */
static void put_thread(core_writer *w, const dwki_traced_thread *thread)
{
    uint8_t registers[REGISTER_SET_SIZE] = {0};
    size_t note = begin_note(w, NT_PRSTATUS);
    extend(w, 16 + 2 * w->word); /* signals */
    put_u32(w, (uint32_t)thread->id);
    extend(w, 12 + 8 * w->word); /* other ids, and times */
    size_t size = dwki_tracee_registers(thread, NT_PRSTATUS, registers, sizeof registers);
    put_bytes(w, registers, size > 0 ? size : sizeof registers);
    end_note(w, note);
    for (size_t i = 0; i < DWKI_COUNT(register_notes); i++) {
        size = dwki_tracee_registers(thread, register_notes[i], registers, sizeof registers);
        if (size == 0)
            continue;
        note = begin_note(w, register_notes[i]);
        put_bytes(w, registers, size);
        end_note(w, note);
    }
}

/* The end of `elf_prpsinfo`, which is the same on every target. */
static void put_command(core_writer *w)
{
    size_t note = begin_note(w, NT_PRPSINFO);
    put_u32(w, (uint32_t)w->tracee->id);
    extend(w, 12 + NAME_SIZE);
    size_t start = w->out->count;
    put_file(w, "cmdline", COMMAND_SIZE);
    for (size_t i = start; i < w->out->count; i++)
        w->out->items[i] = w->out->items[i] ? w->out->items[i] : ' ';
    extend(w, start + COMMAND_SIZE - w->out->count);
    end_note(w, note);
}

static void put_mapped_files(core_writer *w)
{
    size_t note = begin_note(w, NT_FILE), count = 0;
    const live_mapping *first = w->mappings.items;
    for (size_t i = 0; i < w->mappings.count; i++)
        count += *first[i].path == '/';
    put_word(w, count);
    put_word(w, PAGE);
    for (size_t i = 0; i < w->mappings.count; i++) {
        if (*first[i].path != '/')
            continue;
        put_word(w, first[i].range.begin);
        put_word(w, first[i].range.end);
        put_word(w, first[i].file_offset / PAGE);
    }
    for (size_t i = 0; i < w->mappings.count; i++)
        if (*first[i].path == '/')
            put_bytes(w, first[i].path, strlen(first[i].path) + 1);
    end_note(w, note);
}

/* "START-END rwxp OFFSET DEVICE INODE PATH". False if there is no path. */
static bool parse_mapping(char *line, live_mapping *mapping)
{
    *mapping = (live_mapping){.range.begin = strtoull(line, &line, 16)};
    if (*line != '-')
        return false;
    mapping->range.end = strtoull(line + 1, &line, 16);
    if (strlen(line) < sizeof " rwxp")
        return false;
    mapping->flags =
        (line[1] == 'r' ? PF_R : 0U) | (line[2] == 'w' ? PF_W : 0U) | (line[3] == 'x' ? PF_X : 0U);
    mapping->is_shared = line[4] == 's';
    mapping->file_offset = strtoull(line + 5, &line, 16);
    mapping->path = strpbrk(line, "/[");
    return mapping->path != NULL;
}

static dwk_status read_mappings(core_writer *w)
{
    DWKI_TRY(dwki_tracee_read_file(w->tracee, "maps", SIZE_MAX, &w->maps, w->error));
    char *rest = (char *)w->maps.items;
    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        live_mapping mapping;
        if (parse_mapping(line, &mapping))
            DWKI_TRY(DWKI_PUSH(w->tracee->memory, &w->mappings, w->error, mapping));
    }
    return DWK_OK;
}

/* Copies the vDSO, or the first page of an ELF file. A device's memory is never touched. */
static bool put_image(core_writer *w, live_mapping *mapping)
{
    bool is_vdso = strcmp(mapping->path, "[vdso]") == 0;
    bool starts_file =
        *mapping->path == '/' && mapping->file_offset == 0 && !mapping->is_shared &&
        (strncmp(mapping->path, "/dev/", 5) != 0 || strncmp(mapping->path, "/dev/shm/", 9) == 0);
    size_t size = is_vdso ? (size_t)(mapping->range.end - mapping->range.begin) : PAGE;
    uint8_t *place = is_vdso || starts_file ? extend(w, size) : NULL;
    if (!place)
        return false;
    if (!dwki_tracee_read(w->tracee, mapping->range.begin, place, size) ||
        memcmp(place, ELFMAG, SELFMAG) != 0) {
        w->out->count -= size;
        return false;
    }
    mapping->image_offset = w->out->count - size;
    mapping->image_size = size;
    return true;
}

/* Every mapping of an ELF file gets a segment, which tells its permissions. Gives how many. */
static size_t put_images(core_writer *w)
{
    const char *elf_path = "";
    size_t count = 0;
    for (size_t i = 0; i < w->mappings.count && count < PN_XNUM - 2; i++) {
        live_mapping *mapping = &w->mappings.items[i];
        if (put_image(w, mapping))
            elf_path = mapping->path;
        mapping->has_segment = strcmp(mapping->path, elf_path) == 0;
        count += mapping->has_segment;
    }
    return count;
}

static void put_segment(core_writer *w, uint32_t type, const live_mapping *mapping)
{
    put_u32(w, type);
    if (w->word == 8)
        put_u32(w, mapping->flags);
    put_word(w, mapping->image_offset);
    put_word(w, mapping->range.begin);
    put_word(w, 0);
    put_word(w, mapping->image_size);
    put_word(w, mapping->range.end - mapping->range.begin);
    if (w->word == 4)
        put_u32(w, mapping->flags);
    put_word(w, 1);
}

/* The header is the program's own, but for its type and tables. */
static void finish_header(core_writer *w, size_t table, size_t count)
{
    if (w->word == 8) {
        Elf64_Ehdr *header = (void *)w->out->items;
        header->e_type = ET_CORE;
        header->e_phoff = table;
        header->e_phnum = (uint16_t)count;
        header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    } else {
        Elf32_Ehdr *header = (void *)w->out->items;
        header->e_type = ET_CORE;
        header->e_phoff = (uint32_t)table;
        header->e_phnum = (uint16_t)count;
        header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    }
}

static dwk_status write_core(core_writer *w)
{
    put_file(w, "exe", sizeof(Elf64_Ehdr));
    DWKI_TRY(w->status);
    if (w->out->count != sizeof(Elf64_Ehdr) || memcmp(w->out->items, ELFMAG, SELFMAG) != 0)
        return dwki_fail(w->error, DWK_E_UNSUPPORTED, "the process's program is not an ELF file");
    w->word = w->out->items[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    DWKI_TRY(read_mappings(w));

    live_mapping notes = {.image_offset = w->out->count};
    put_command(w);
    size_t note = begin_note(w, NT_AUXV);
    put_file(w, "auxv", SIZE_MAX);
    end_note(w, note);
    put_mapped_files(w);
    for (size_t i = 0; i < w->tracee->threads.count; i++)
        put_thread(w, &w->tracee->threads.items[i]);
    notes.image_size = w->out->count - notes.image_offset;
    extend(w, -w->out->count % 8);

    size_t count = put_images(w) + 1, table = w->out->count;
    put_segment(w, PT_NOTE, &notes);
    for (size_t i = 0; i < w->mappings.count; i++)
        if (w->mappings.items[i].has_segment)
            put_segment(w, PT_LOAD, &w->mappings.items[i]);
    DWKI_TRY(w->status);
    finish_header(w, table, count);
    return DWK_OK;
}

dwk_status dwki_tracee_write_core(dwki_tracee *tracee, dwk_bytes *image, dwk_error *error)
{
    core_writer w = {.tracee = tracee, .out = &tracee->core, .error = error};
    dwk_status status = write_core(&w);
    dwki_release(tracee->memory, w.maps.items);
    dwki_release(tracee->memory, w.mappings.items);
    *image = (dwk_bytes){tracee->core.items, tracee->core.count};
    return status;
}
