/* A process's memory and threads, joined to an unwinder. */
#include "open/process/process.h"

#include "open/process/tracee.h"
#include "query/unwind/unwind_step.h"

#include <dwarf/lowlevel/reader.h>
#include <dwki/mem.h>

dwki_process_file *dwki_process_file_at(const dwk_process *process, uint64_t address)
{
    dwki_process_file *files = process->files.items;
    size_t before = dwki_count_up_to(files, process->sorted_files, sizeof *files,
                                     offsetof(dwki_process_file, public.range.begin), address);
    return before > 0 && address < files[before - 1].public.range.end ? &files[before - 1] : NULL;
}

const dwk_process_file *dwk_process_file_at(const dwk_process *process, uint64_t address)
{
    const dwki_process_file *file = dwki_process_file_at(process, address);
    return file ? &file->public : NULL;
}

const dwk_process_file *dwk_process_file_by_index(const dwk_process *process, size_t index)
{
    return index < process->files.count ? &process->files.items[index].public : NULL;
}

/* Firmware may have code and variables in one segment. */
static bool is_writable(const dwk_object *object, uint64_t address)
{
    const dwk_object_section *section = dwk_object_section_at(object, address);
    if (section && address - section->address < section->size)
        return section->flags & DWK_OBJECT_SECTION_WRITABLE;
    const dwk_segment *segment;
    for (size_t i = 0; (segment = dwk_object_segment_by_index(object, i)) != NULL; i++)
        if (address - segment->address < segment->size)
            return segment->flags & DWK_SEGMENT_WRITABLE;
    return false;
}

static bool saved_at(const dwk_process *process, uint64_t address, dwk_bytes *bytes)
{
    return process->snapshot ? dwki_snapshot_memory_at(process->snapshot, address, bytes)
                             : dwk_core_memory_at(process->core, address, bytes) == DWK_OK;
}

/* A core leaves out code and constants. Variables that it lacks are lost: the file holds only the
 * values that they started with. */
static bool constants_at(const dwk_process *process, uint64_t address, dwk_bytes *bytes)
{
    const dwki_process_file *file = dwki_process_file_at(process, address);
    if (!file || !file->context)
        return false;
    address -= file->public.bias;
    return !is_writable(file->object, address) &&
           dwk_object_bytes_at(file->object, address, bytes, NULL) == DWK_OK;
}

static bool read_memory(const dwk_process *process, bool with_files, uint64_t address, void *buffer,
                        size_t size)
{
    if (process->tracee)
        return dwki_tracee_read(process->tracee, address, buffer, size);
    for (size_t done = 0; done < size;) {
        dwk_bytes bytes;
        if (!(saved_at(process, address + done, &bytes) ||
              (with_files && constants_at(process, address + done, &bytes))) ||
            bytes.size == 0)
            return false;
        size_t part = bytes.size < size - done ? bytes.size : size - done;
        memcpy((uint8_t *)buffer + done, bytes.data, part);
        done += part;
    }
    return true;
}

bool dwki_process_read_held(const dwk_process *process, uint64_t address, void *buffer, size_t size)
{
    return read_memory(process, false, address, buffer, size);
}

bool dwki_process_read(void *process, uint64_t address, void *buffer, size_t size)
{
    return read_memory(process, true, address, buffer, size);
}

bool dwki_process_read_number(dwk_process *process, uint64_t address, unsigned size,
                              uint64_t *number)
{
    uint8_t bytes[8];
    if (!dwki_process_read(process, address, bytes, size))
        return false;
    dwk_reader reader = dwk_reader_begin((dwk_bytes){bytes, size}, process->target.big_endian);
    *number = dwk_read_unsigned(&reader, size);
    return true;
}

bool dwki_process_read_word(dwk_process *process, uint64_t address, int64_t index, uint64_t *word)
{
    unsigned size = process->target.address_size;
    return dwki_process_read_number(process, address + (uint64_t)index * size, size, word);
}

uint64_t dwki_process_auxv(const dwk_process *process, uint64_t type)
{
    uint64_t value;
    return process->core && dwk_core_auxv(process->core, type, &value) == DWK_OK ? value : 0;
}

/* Where a process starts to run: in its program, and before that in its loader. */
static uint64_t entry_of(const dwk_process *process, const dwki_process_file *file)
{
    uint64_t entry = file->headers.entry + file->public.bias;
    bool is_loader = file->public.range.begin == dwki_process_auxv(process, AT_BASE) ||
                     entry == dwki_process_auxv(process, AT_ENTRY);
    return file->headers.entry != 0 && (file->is_program || is_loader) ? entry : 0;
}

static dwk_status open_unwinder(dwk_process *process, dwk_error *error)
{
    size_t count = process->files.count;
    dwk_module *modules = dwki_arena_allocate(&process->arena, count, sizeof *modules, error);
    if (!modules)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const dwki_process_file *file = &process->files.items[i];
        modules[i] = (dwk_module){.context = file->context,
                                  .range = file->public.range,
                                  .bias = file->public.bias,
                                  .entry = entry_of(process, file),
                                  .load_order = file->load_order};
    }
    dwk_unwinder_options options = {
        .struct_size = sizeof options,
        .signature_mask = process->core ? dwk_core_get_info(process->core)->signature_mask : 0,
        .allocator = &process->memory.allocator};
    return dwk_unwinder_open(&process->target, modules, count,
                             (dwk_memory){dwki_process_read, process}, &options, &process->unwinder,
                             error);
}

static dwk_status list_threads(dwk_process *process, dwk_error *error)
{
    size_t count = 0;
    while (dwk_core_thread_by_index(process->core, count))
        count++;
    process->threads = dwki_arena_allocate(&process->arena, count, sizeof *process->threads, error);
    if (!process->threads)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        process->threads[i] = (dwki_process_thread){
            process, dwk_core_thread_by_index(process->core, i)->thread_pointer};
    return DWK_OK;
}

/* The caller's options, with every field that this library knows. */
typedef struct full_process_options {
    dwk_process_options process;
    dwk_context_options context;
} full_process_options;

static dwk_status begin_process(const dwk_process_options *given, full_process_options *options,
                                dwk_process **process, dwk_error *error)
{
    *process = NULL;
    DWKI_TRY(dwki_options_check(given, error));
    dwki_options_copy(&options->process, sizeof options->process, given);
    DWKI_TRY(dwki_options_check(options->process.context, error));
    dwki_options_copy(&options->context, sizeof options->context, options->process.context);
    options->context.struct_size = sizeof options->context;
    options->process.context = &options->context;
    *process = dwki_allocate_owner(options->context.allocator, 0, sizeof **process, error);
    if (!*process)
        return DWK_E_NO_MEMORY;
    (*process)->arena.memory = &(*process)->memory;
    return DWK_OK;
}

static dwk_status end_process(dwk_status status, dwk_process **process)
{
    if (status != DWK_OK) {
        dwk_process_close(*process);
        *process = NULL;
    }
    return status;
}

/* Goes on from an open `core_object`. Errors call the core `name`, which may be NULL. */
static dwk_status read_core(dwk_process *process, const char *name, const char *executable_path,
                            const dwk_process_options *options, dwk_error *error)
{
    const dwk_object_info *info = dwk_object_get_info(process->core_object);
    process->target = (dwk_target){
        .arch = info->arch, .address_size = info->address_size, .big_endian = info->big_endian};
    dwk_status status = dwk_core_open(process->core_object, &process->core, error);
    if (status < 0 && error)
        error->file = name;
    DWKI_TRY(status);
    DWKI_TRY(dwki_process_load(process, executable_path, options, error));
    DWKI_TRY(list_threads(process, error));
    return open_unwinder(process, error);
}

dwk_status dwk_process_open(const char *core_path, const char *executable_path,
                            const dwk_process_options *options, dwk_process **process,
                            dwk_error *error)
{
    full_process_options known;
    DWKI_TRY(begin_process(options, &known, process, error));
    dwk_status status =
        dwk_object_open(core_path, known.context.object, &(*process)->core_object, error);
    if (status == DWK_OK)
        status = read_core(*process, core_path, executable_path, &known.process, error);
    return end_process(status, process);
}

static dwk_status attach(dwk_process *process, uint32_t process_id,
                         const dwk_process_options *options, dwk_error *error)
{
    dwk_bytes image;
    DWKI_TRY(dwki_tracee_attach(&process->memory, process_id, &process->tracee, error));
    DWKI_TRY(dwki_tracee_write_core(process->tracee, &image, error));
    DWKI_TRY(dwk_object_open_memory(image, NULL, options->context->object, &process->core_object,
                                    error));
    return read_core(process, NULL, NULL, options, error);
}

dwk_status dwk_process_attach(uint32_t process_id, const dwk_process_options *options,
                              dwk_process **process, dwk_error *error)
{
    full_process_options known;
    DWKI_TRY(begin_process(options, &known, process, error));
    return end_process(attach(*process, process_id, &known.process, error), process);
}

dwk_status dwk_process_open_snapshot(const dwk_snapshot *snapshot, const char *executable_path,
                                     const dwk_process_options *options, dwk_process **process,
                                     dwk_error *error)
{
    full_process_options known;
    DWKI_TRY(begin_process(options, &known, process, error));
    dwk_status status =
        dwki_snapshot_load(*process, snapshot, executable_path, &known.context, error);
    if (status == DWK_OK)
        status = open_unwinder(*process, error);
    return end_process(status, process);
}

void dwk_process_close(dwk_process *process)
{
    if (!process)
        return;
    dwk_unwinder_close(process->unwinder);
    for (size_t i = 0; i < process->files.count; i++) {
        dwk_context_close(process->files.items[i].context);
        dwk_object_close(process->files.items[i].object);
    }
    dwk_core_close(process->core);
    dwk_object_close(process->core_object);
    dwki_tracee_detach(process->tracee);
    dwki_release(&process->memory, process->files.items);
    dwki_arena_release(&process->arena);
    dwki_release(&process->memory, process);
}

const dwk_core *dwk_process_core(const dwk_process *process)
{
    return process->core;
}

dwk_unwinder *dwk_process_unwinder(dwk_process *process)
{
    return process->unwinder;
}

dwk_status dwk_process_stack(dwk_process *process, size_t index, dwk_stack_frame *frame,
                             dwk_error *error)
{
    if (process->snapshot && index == 0) {
        dwk_stack_begin(process->unwinder, &process->snapshot->innermost, NULL, frame);
        return DWK_OK;
    }
    const dwk_core_thread *thread =
        process->core ? dwk_core_thread_by_index(process->core, index) : NULL;
    if (!thread)
        return DWK_END;
    if (process->tracee && !process->tracee->threads.items[index].is_stopped)
        return dwki_fail(error, DWK_E_UNAVAILABLE,
                         "the thread waits in the kernel, and cannot be stopped");
    dwk_unwind_frame innermost = {.pc = thread->pc};
    for (size_t i = 0; i < DWKI_KEPT_REGISTERS; i++) {
        uint32_t number = dwki_kept_register(i);
        dwk_bytes value;
        if (dwk_core_register(process->core, index, number, &value) == DWK_OK)
            dwk_registers_set_bytes(&innermost.registers, number, value,
                                    process->target.big_endian);
    }
    dwk_stack_options options = {sizeof options, dwki_process_thread_local,
                                 &process->threads[index]};
    dwk_stack_begin(process->unwinder, &innermost, &options, frame);
    return DWK_OK;
}
