/* Opening a core file, whose notes describe the process and then each thread. */
#include "core/core.h"
#include "elf/elf_file.h"

enum {
    /* In `elf_prpsinfo`, from its end: the fields before these differ between targets. */
    PROCESS_ID_FROM_END = 112,

    /* Linux's numbers, whatever the host's are. */
    SIGNAL_ILLEGAL = 4,
    SIGNAL_TRAP = 5,
    SIGNAL_BUS = 7,
    SIGNAL_ARITHMETIC = 8,
    SIGNAL_SEGMENTATION = 11,
    CODE_FROM_KERNEL = 0x80,
};

/* 0 if the thread's notes lack it. */
static uint64_t register_value(const dwk_core *core, const dwki_core_thread *thread,
                               const dwki_register_run *run)
{
    dwk_reader r = dwki_core_reader(core, dwki_thread_register(thread, run, 0));
    return dwk_read_unsigned(&r, run->size);
}

/* `elf_prstatus`. The notes that follow belong to this thread. */
static dwk_status read_thread(dwk_core *core, dwk_bytes contents, dwk_error *error)
{
    unsigned word = core->arch->address_size;
    dwki_core_thread thread = {0};
    dwk_reader r = dwki_core_reader(core, contents);
    dwk_reader_skip(&r, 12);
    /* Every note repeats the signal, which the first thread took. */
    uint16_t signal = dwk_read_u16(&r);
    thread.public.signal = core->threads.count == 0 ? signal : 0;
    dwk_reader_skip(&r, 2 + 2 * word); /* pending and held signals */
    thread.public.id = dwk_read_u32(&r);
    dwk_reader_skip(&r, 12 + 8 * word); /* other ids, and times */
    dwki_thread_keep_note(core, &thread, NT_PRSTATUS, dwk_reader_rest(&r));
    if (dwki_thread_register(&thread, &core->arch->pc, 0).size == 0)
        return dwki_fail(error, DWK_E_TRUNCATED, "a thread's note is cut short");
    return DWKI_PUSH(core->object->memory, &core->threads, error, thread);
}

static void read_process(dwk_core *core, dwk_bytes contents)
{
    if (contents.size < PROCESS_ID_FROM_END)
        return;
    dwk_reader r =
        dwki_core_reader(core, dwki_clip(contents, contents.size - PROCESS_ID_FROM_END, 4));
    core->info.process_id = dwk_read_u32(&r);
    memcpy(core->command, contents.data + contents.size - DWKI_COMMAND_SIZE, DWKI_COMMAND_SIZE);
    for (size_t size = strlen(core->command); size > 0 && core->command[size - 1] == ' '; size--)
        core->command[size - 1] = '\0';
}

/* NT_FILE has a count, the page size, a range and a page number for each file, and their paths. */
static dwk_status read_mappings(dwk_core *core, dwk_bytes contents, dwk_error *error)
{
    unsigned word = core->arch->address_size;
    dwk_reader paths = dwki_core_reader(core, contents);
    uint64_t count = dwk_read_unsigned(&paths, word);
    uint64_t page_size = dwk_read_unsigned(&paths, word);
    dwk_reader r = dwk_reader_split(&paths, count > contents.size ? UINT64_MAX : count * 3 * word);
    while (dwk_reader_left(&r) > 0) {
        dwk_core_mapping mapping = {0};
        mapping.range.begin = dwk_read_unsigned(&r, word);
        mapping.range.end = dwk_read_unsigned(&r, word);
        mapping.file_offset = dwk_read_unsigned(&r, word) * page_size;
        mapping.path = dwk_read_string(&paths);
        DWKI_TRY(DWKI_PUSH(core->object->memory, &core->mappings, error, mapping));
    }
    if (!dwk_reader_ok(&paths))
        return dwki_fail(error, DWK_E_TRUNCATED, "the list of mapped files is cut short");
    return DWK_OK;
}

static dwk_status read_thread_note(dwk_core *core, const dwki_elf_note *note, dwk_error *error)
{
    if (core->threads.count == 0)
        return DWK_OK;
    dwki_core_thread *thread = &core->threads.items[core->threads.count - 1];
    dwk_bytes contents = note->contents;
    if (core->arch->prepare_note)
        DWKI_TRY(core->arch->prepare_note(core, note->type, &contents, error));
    dwki_thread_keep_note(core, thread, note->type, contents);
    return DWK_OK;
}

static dwk_status read_note(dwk_core *core, const dwki_elf_note *note, dwk_error *error)
{
    if (!DWKI_BYTES_START(note->owner, "CORE") && !DWKI_BYTES_START(note->owner, "LINUX"))
        return DWK_OK;
    switch (note->type) {
    case NT_PRSTATUS: return read_thread(core, note->contents, error);
    case NT_FILE: return read_mappings(core, note->contents, error);
    case NT_PRPSINFO: read_process(core, note->contents); return DWK_OK;
    case NT_AUXV: core->auxv = note->contents; return DWK_OK;
    case NT_SIGINFO:
        if (core->threads.count <= 1)
            core->signal_info = note->contents;
        return DWK_OK;
    default: return read_thread_note(core, note, error);
    }
}

static int compare_mappings(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_core_mapping *)left)->range.begin,
                            ((const dwk_core_mapping *)right)->range.begin);
}

/* `siginfo_t` has an address only if the processor raised the signal, and told the kernel one. */
static void read_fault_address(dwk_core *core)
{
    unsigned word = core->arch->address_size;
    dwk_reader r = dwki_core_reader(core, core->signal_info);
    uint32_t signal = dwk_read_u32(&r);
    dwk_reader_skip(&r, 4); /* errno */
    uint32_t code = dwk_read_u32(&r);
    dwk_reader_skip(&r, word - 4);
    uint64_t address = dwk_read_unsigned(&r, word);
    uint32_t bus = core->arch->bus_signal ? core->arch->bus_signal : SIGNAL_BUS;
    bool is_fault = signal == SIGNAL_ILLEGAL || signal == SIGNAL_TRAP || signal == bus ||
                    signal == SIGNAL_ARITHMETIC || signal == SIGNAL_SEGMENTATION;
    core->info.has_fault_address = dwk_reader_ok(&r) && is_fault && signal == core->info.signal &&
                                   code > 0 && code < CODE_FROM_KERNEL;
    core->info.fault_address = core->info.has_fault_address ? address : 0;
}

/* Linux writes a segment for every mapping, and gdb only for those that it dumps. */
static uint32_t flags_at(const dwk_object *object, uint64_t address)
{
    size_t count = dwki_count_up_to(object->segments.items, object->segments.count,
                                    sizeof(dwk_segment), offsetof(dwk_segment, address), address);
    const dwk_segment *segment = count > 0 ? &object->segments.items[count - 1] : NULL;
    return segment && address - segment->address < segment->size ? segment->flags : 0;
}

static void summarize(dwk_core *core)
{
    const dwk_object *object = core->object;
    core->info.command = core->command;
    core->info.signal = core->threads.items[0].public.signal;
    read_fault_address(core);
    for (size_t i = 0; i < core->mappings.count; i++)
        core->mappings.items[i].flags = flags_at(object, core->mappings.items[i].range.begin);
    for (size_t i = 0; i < core->threads.count; i++) {
        dwki_core_thread *thread = &core->threads.items[i];
        thread->public.pc = register_value(core, thread, &core->arch->pc) & ~core->arch->pc_flags;
        thread->public.thread_pointer = register_value(core, thread, &core->arch->thread_pointer);
    }
    for (size_t i = 0; i < object->segments.count; i++) {
        const dwk_segment *segment = &object->segments.items[i];
        if (dwki_clip(object->info.bytes, segment->file_offset, segment->file_size).size <
            segment->file_size)
            core->info.truncated = true;
    }
}

static dwk_status read_core(dwk_core *core, dwk_error *error)
{
    const dwk_object *object = core->object;
    for (size_t i = 0; i < object->notes.count; i++) {
        dwk_reader notes = dwki_core_reader(core, object->notes.items[i].bytes);
        dwki_elf_note note;
        while (dwki_elf_next_note(&notes, 4, &note))
            DWKI_TRY(read_note(core, &note, error));
        core->info.truncated |= !dwk_reader_ok(&notes);
    }
    if (core->threads.count == 0)
        return dwki_fail(error, DWK_E_MALFORMED,
                         "the core file has no threads: it is cut short, or is not from Linux");
    summarize(core);
    return dwki_sort(object->memory, core->mappings.items, core->mappings.count,
                     sizeof(dwk_core_mapping), compare_mappings, error);
}

static dwk_status open_core(const dwk_object *object, dwk_core **core, dwk_error *error)
{
    if (object->info.kind != DWK_OBJECT_KIND_CORE || object->info.format != DWK_OBJECT_FORMAT_ELF)
        return dwki_fail(error, DWK_E_NOT_OBJECT, "not an ELF core file");
    const dwki_core_arch *arch = dwki_core_arch_of(&object->info);
    if (!arch)
        return dwki_fail(error, DWK_E_UNSUPPORTED, "core files of this architecture are not read");
    *core = dwki_allocate(object->memory, 1, sizeof **core, error);
    if (!*core)
        return DWK_E_NO_MEMORY;
    **core = (dwk_core){.object = object, .arch = arch, .arena = {.memory = object->memory}};
    return read_core(*core, error);
}

dwk_status dwk_core_open(const dwk_object *object, dwk_core **core, dwk_error *error)
{
    *core = NULL;
    dwk_status status = open_core(object, core, error);
    if (status != DWK_OK) {
        dwk_core_close(*core);
        *core = NULL;
    }
    return dwki_in_file(object->info.name, status, error);
}

void dwk_core_close(dwk_core *core)
{
    if (!core)
        return;
    dwki_memory *memory = core->object->memory;
    dwki_arena_release(&core->arena);
    dwki_release(memory, core->threads.items);
    dwki_release(memory, core->mappings.items);
    dwki_release(memory, core);
}
