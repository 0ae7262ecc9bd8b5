/* Where a file is loaded, from one mapping of its code. */
#include <dwarf/highlevel/open.h>

#include <dwki/fail.h>

/* A mapping is whole pages, so it may start before its segment or cover only a part of it. */
static bool maps_code_of(const dwk_segment *segment, uint64_t file_offset, uint64_t size)
{
    return (segment->flags & DWK_SEGMENT_EXECUTABLE) &&
           (segment->file_offset >= file_offset
                ? segment->file_offset - file_offset < size
                : file_offset - segment->file_offset < segment->file_size);
}

dwk_status dwk_module_from_mapping(const dwk_context *context, dwk_range mapping,
                                   uint64_t file_offset, dwk_module *module, dwk_error *error)
{
    const dwk_object *object = dwk_context_object(context);
    if (!object)
        return dwki_fail(error, DWK_E_ARGUMENT, "a context on sections has no segments");
    if (mapping.begin >= mapping.end)
        return dwki_fail(error, DWK_E_ARGUMENT, "the mapping is empty");

    dwk_range loaded = {UINT64_MAX, 0};
    const dwk_segment *segment, *code = NULL;
    for (size_t i = 0; (segment = dwk_object_segment_by_index(object, i)) != NULL; i++) {
        if (segment->flags == 0) /* such as Mach-O's page zero */
            continue;
        loaded.begin = segment->address < loaded.begin ? segment->address : loaded.begin;
        loaded.end = segment->address + segment->size;
        if (!code && maps_code_of(segment, file_offset, mapping.end - mapping.begin))
            code = segment;
    }
    if (!code)
        return DWK_NOT_FOUND;
    uint64_t bias = (mapping.begin - file_offset) - (code->address - code->file_offset);
    *module = (dwk_module){
        .context = context, .range = {loaded.begin + bias, loaded.end + bias}, .bias = bias};
    return DWK_OK;
}
