/* A core's memory and threads, joined to an unwinder. */
#include "open/process.h"

#include "query/unwind/unwind_arch.h"

#include <dwki/mem.h>

enum {
    REGISTER_NUMBERS = 128, /* a core holds none past these */
};

struct dwki_process_thread {
    const dwk_process *process;
    uint64_t thread_pointer;
};

static const dwki_loaded_file *file_at(const dwk_process *process, uint64_t address)
{
    const dwki_loaded_file *files = process->files.items;
    size_t before = process->files_are_sorted
                        ? dwki_count_up_to(files, process->files.count, sizeof *files,
                                           offsetof(dwki_loaded_file, range.begin), address)
                        : 1;
    const dwki_loaded_file *file = before > 0 ? &files[before - 1] : NULL;
    return file && address >= file->range.begin && address < file->range.end ? file : NULL;
}

const dwk_process_file *dwk_process_file_at(const dwk_process *process, uint64_t address)
{
    const dwki_loaded_file *file = file_at(process, address);
    return file ? &file->public : NULL;
}

static bool is_writable(const dwk_object *object, uint64_t address)
{
    const dwk_segment *segment;
    for (size_t i = 0; (segment = dwk_object_segment_by_index(object, i)) != NULL; i++)
        if (address - segment->address < segment->size)
            return segment->flags & DWK_SEGMENT_WRITABLE;
    return false;
}

/* A core leaves out code and constants. Variables that it lacks are lost: the file holds only the
 * values that they started with. */
static bool memory_at(const dwk_process *process, uint64_t address, dwk_bytes *bytes)
{
    if (dwk_core_memory_at(process->core, address, bytes) == DWK_OK)
        return true;
    const dwki_loaded_file *file = file_at(process, address);
    return file && file->context && !is_writable(file->object, address - file->bias) &&
           dwk_object_bytes_at(file->object, address - file->bias, bytes, NULL) == DWK_OK;
}

bool dwki_process_read(void *process, uint64_t address, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        dwk_bytes bytes;
        if (!memory_at(process, address + done, &bytes) || bytes.size == 0)
            return false;
        size_t part = bytes.size < size - done ? bytes.size : size - done;
        memcpy((uint8_t *)buffer + done, bytes.data, part);
        done += part;
    }
    return true;
}

static dwk_status open_unwinder(dwk_process *process, dwk_error *error)
{
    size_t count = process->files.count;
    dwk_module *modules = dwki_arena_allocate(&process->arena, count, sizeof *modules, error);
    if (!modules)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const dwki_loaded_file *file = &process->files.items[i];
        modules[i] =
            (dwk_module){.context = file->context, .range = file->range, .bias = file->bias};
    }
    dwk_unwinder_options options = {.struct_size = sizeof options,
                                    .signature_mask =
                                        dwk_core_get_info(process->core)->signature_mask,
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
        process->threads[i] = (struct dwki_process_thread){
            process, dwk_core_thread_by_index(process->core, i)->thread_pointer};
    return DWK_OK;
}

static dwk_status open_core(dwk_process *process, const char *path,
                            const dwk_object_options *options, dwk_error *error)
{
    DWKI_TRY(dwk_object_open(path, options, &process->core_object, error));
    const dwk_object_info *info = dwk_object_get_info(process->core_object);
    process->target = (dwk_target){
        .arch = info->arch, .address_size = info->address_size, .big_endian = info->big_endian};
    dwk_status status = dwk_core_open(process->core_object, &process->core, error);
    if (status < 0 && error)
        error->file = path;
    return status;
}

dwk_status dwk_process_open(const char *core_path, const char *executable_path,
                            const dwk_process_options *options, dwk_process **process,
                            dwk_error *error)
{
    *process = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwk_process_options known;
    dwk_context_options context_options;
    dwki_options_copy(&known, sizeof known, options);
    DWKI_TRY(dwki_options_check(known.context, error));
    dwki_options_copy(&context_options, sizeof context_options, known.context);
    context_options.struct_size = sizeof context_options;
    known.context = &context_options;

    dwk_process *opened = dwki_allocate_owner(context_options.allocator, 0, sizeof *opened, error);
    if (!opened)
        return DWK_E_NO_MEMORY;
    opened->arena.memory = &opened->memory;

    dwk_status status = open_core(opened, core_path, context_options.object, error);
    if (status == DWK_OK)
        status = dwki_process_load(opened, executable_path, &known, error);
    if (status == DWK_OK)
        status = list_threads(opened, error);
    if (status == DWK_OK)
        status = open_unwinder(opened, error);
    if (status == DWK_OK)
        *process = opened;
    else
        dwk_process_close(opened);
    return status;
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

/* The ABI fixes where the executable's block is. Those of libraries are the C library's secret. */
static bool thread_local_address(void *user, const dwk_module *module, uint64_t offset,
                                 uint64_t *address)
{
    const struct dwki_process_thread *thread = user;
    const dwk_process *process = thread->process;
    const dwki_program_header *block = &process->thread_storage;
    if (module->range.begin != process->executable.begin || thread->thread_pointer == 0 ||
        offset >= block->size)
        return false;
    uint64_t slack = block->alignment > 0 ? block->alignment - 1 : 0;
    *address = thread->thread_pointer + offset;
    dwki_thread_storage_shape shape = dwki_unwind_arch_of(process->target.arch)->thread_storage;
    if (shape.is_below)
        *address -= block->size + (-(block->address + block->size) & slack);
    else
        *address += (shape.control_block_size + slack) & ~slack;
    return true;
}

dwk_status dwk_process_stack(dwk_process *process, size_t index, dwk_stack_frame *frame,
                             dwk_error *error)
{
    (void)error; /* every file was opened with the process */
    const dwk_core_thread *thread = dwk_core_thread_by_index(process->core, index);
    if (!thread)
        return DWK_END;
    dwk_unwind_frame innermost = {.pc = thread->pc};
    for (uint32_t number = 0; number < REGISTER_NUMBERS; number++) {
        dwk_bytes value;
        if (dwk_core_register(process->core, index, number, &value) == DWK_OK)
            dwk_registers_set_bytes(&innermost.registers, number, value,
                                    process->target.big_endian);
    }
    dwk_stack_options options = {sizeof options, thread_local_address, &process->threads[index]};
    dwk_stack_begin(process->unwinder, &innermost, &options, frame);
    return DWK_OK;
}
