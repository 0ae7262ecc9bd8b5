/* Firmware that has stopped: one program at the addresses that it was linked for, and dumps of its
 * memory. */
#include "open/process/process.h"

static dwk_status copy_snapshot(dwk_process *process, const dwk_snapshot *snapshot,
                                dwk_error *error)
{
    dwk_snapshot *copy = dwki_arena_keep(&process->arena, snapshot, 1, sizeof *snapshot, error);
    if (!copy)
        return DWK_E_NO_MEMORY;
    copy->dumps = dwki_arena_keep(&process->arena, snapshot->dumps, snapshot->dump_count,
                                  sizeof *snapshot->dumps, error);
    process->snapshot = copy;
    return copy->dumps ? DWK_OK : DWK_E_NO_MEMORY;
}

bool dwki_snapshot_memory_at(const dwk_snapshot *snapshot, uint64_t address, dwk_bytes *bytes)
{
    for (size_t i = 0; i < snapshot->dump_count; i++) {
        const dwk_memory_dump *dump = &snapshot->dumps[i];
        uint64_t offset = address - dump->address;
        if (offset < dump->bytes.size) {
            *bytes = (dwk_bytes){dump->bytes.data + offset, dump->bytes.size - (size_t)offset};
            return true;
        }
    }
    return false;
}

/* Flash may start at 0, with the file's headers in no segment. */
static dwk_range extent_of(const dwk_object *object)
{
    dwk_range extent = {UINT64_MAX, 0};
    const dwk_segment *segment;
    for (size_t i = 0; (segment = dwk_object_segment_by_index(object, i)) != NULL; i++) {
        uint64_t end = segment->address + segment->size;
        extent.begin = segment->address < extent.begin ? segment->address : extent.begin;
        extent.end = end > extent.end ? end : extent.end;
    }
    return extent;
}

/* The file is the process's first, so that closing the process closes it. */
static dwk_status use_program(dwk_process *process, dwki_process_file *file,
                              const dwk_context_options *options, dwk_error *error)
{
    const dwk_object_info *info = dwk_object_get_info(file->object);
    process->target = (dwk_target){
        .arch = info->arch, .address_size = info->address_size, .big_endian = info->big_endian};
    file->headers = dwki_elf_headers_read(info->bytes, &process->target);
    file->public.range = extent_of(file->object);
    file->public.build_id = info->build_id;
    if (file->headers.count == 0 || file->public.range.end <= file->public.range.begin ||
        info->kind == DWK_OBJECT_KIND_CORE)
        return dwki_fail(error, DWK_E_NOT_OBJECT, "not a linked ELF program");
    if (dwki_file_compare_sections(process, file) != DWK_OK)
        return dwki_fail(error, DWK_E_MISSING, "its constants are not those in the snapshot");
    return dwk_context_open_object(file->object, options, &file->context, error);
}

dwk_status dwki_snapshot_load(dwk_process *process, const dwk_snapshot *snapshot, const char *path,
                              const dwk_context_options *options, dwk_error *error)
{
    DWKI_TRY(copy_snapshot(process, snapshot, error));
    DWKI_TRY(DWKI_PUSH(&process->memory, &process->files, error,
                       (dwki_process_file){.load_order = 1, .is_program = true}));
    dwki_process_file *file = process->files.items;
    file->public.path = dwki_arena_join(&process->arena, (const char *[]){path, NULL}, error);
    if (!file->public.path)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(dwk_object_open(path, options->object, &file->object, error));
    process->sorted_files = 1;
    dwk_status status = use_program(process, file, options, error);
    if (status < 0 && error)
        error->file = path;
    return status;
}
