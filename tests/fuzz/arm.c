/* Exercises ARM's unwind tables, and snapshots of firmware. */
#include "exercise.h"
#include "files.h"

#include <dwarf/highlevel/process.h>
#include <dwarf/lowlevel/arm_exidx.h>
#include <dwarf/lowlevel/reader.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    INDEX_ADDRESS = 0x1000,
    RAM_ADDRESS = 0x20000000,
    MAX_FRAMES = 64,
};

/* In a block of its own, so that a sanitizer sees a read past its end. */
static dwk_bytes copy_of(dwk_bytes bytes)
{
    void *copy = bytes.size > 0 ? malloc(bytes.size) : NULL;
    return copy ? (dwk_bytes){memcpy(copy, bytes.data, bytes.size), bytes.size} : (dwk_bytes){0};
}

/* The first byte chooses the byte order, and the second the index's size. The table follows it. */
void exercise_exidx(dwk_bytes input, outcome *seen)
{
    dwk_reader r = dwk_reader_begin(input, false);
    dwk_target target = {
        .arch = DWK_ARCH_ARM, .address_size = 4, .big_endian = dwk_read_u8(&r) & 1};
    dwk_bytes index = copy_of(dwk_read_bytes(&r, dwk_read_u8(&r)));
    dwk_bytes table = copy_of(dwk_reader_rest(&r));
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ARM_EXIDX, .bytes = index, .address = INDEX_ADDRESS},
        {.id = DWK_SECTION_ARM_EXTAB, .bytes = table, .address = INDEX_ADDRESS + index.size}};
    dwk_context *context;
    if (dwk_context_open_sections(sections, 2, &target, NULL, &context, NULL) == DWK_OK) {
        exercise_unwind(context, seen);
        exercise_dump(context, seen);
        exercise_verify(context, seen);
    }
    dwk_context_close(context);
    free((void *)index.data);
    free((void *)table.data);
}

/* The second of the pair is the text of the registers, a zero byte, and the RAM. */
void exercise_snapshot(dwk_bytes input, outcome *seen)
{
    file_pair pair = file_pair_of(input);
    dwk_reader r = dwk_reader_begin(pair.second, false);
    const uint8_t *zero = pair.second.size ? memchr(pair.second.data, 0, pair.second.size) : NULL;
    dwk_bytes text =
        copy_of(dwk_read_bytes(&r, zero ? (size_t)(zero - pair.second.data) : pair.second.size));
    dwk_reader_skip(&r, 1);
    dwk_memory_dump ram = {RAM_ADDRESS, copy_of(dwk_reader_rest(&r))};
    dwk_snapshot snapshot = {.dumps = &ram, .dump_count = 1};

    memory_file program = memory_file_of(pair.first);
    dwk_object_options limits = {sizeof limits, .flags = DWK_OBJECT_READ,
                                 .inflated_limit = 1 << 20};
    dwk_context_options context = {sizeof context, .flags = DWK_CONTEXT_NO_COMPANIONS,
                                   .object = &limits};
    dwk_process_options options = {sizeof options, .context = &context};
    dwk_target target = {.arch = DWK_ARCH_ARM, .address_size = 4};
    dwk_process *process = NULL;
    dwk_stack_frame frame;
    dwk_error error = {0};
    dwk_status status = dwk_snapshot_registers_parse(&target, (const char *)text.data, text.size,
                                                     &snapshot.innermost, &error);
    if (status == DWK_OK)
        status = dwk_process_open_snapshot(&snapshot, program.path, &options, &process, &error);
    if (status == DWK_OK)
        status = dwk_process_stack(process, 0, &frame, &error);
    for (int i = 0; see_status(seen, status, &error) && i < MAX_FRAMES; i++) {
        see_number(seen, frame.machine.pc);
        see_string(seen, frame.source.function);
        status = dwk_stack_step(&frame, &error);
    }
    dwk_process_close(process);
    close(program.descriptor);
    free((void *)text.data);
    free((void *)ram.bytes.data);
}
