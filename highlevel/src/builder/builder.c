/* A builder's life, and the growing sections that it writes to. */
#include "builder/state.h"

bool dwki_builder_fail(dwk_builder *b, dwk_status status, const char *what, uint64_t value)
{
    if (dwki_builder_ok(b)) {
        dwki_fail_value(&b->failure, status, what, b->outputs[DWKI_OUT_INFO].writer.size, value);
        b->failure.section = dwk_section_name(DWK_SECTION_INFO);
    }
    return false;
}

bool dwki_builder_settle(dwki_output *output)
{
    dwk_builder *b = output->builder;
    if (dwki_builder_ok(b) && dwk_writer_status(&output->writer, &b->failure) != DWK_OK)
        b->failure.section = dwk_section_name(output->id);
    return dwki_builder_ok(b);
}

bool dwki_output_grow(dwki_output *output, size_t room)
{
    dwk_builder *b = output->builder;
    dwk_writer *writer = &output->writer;
    return dwki_builder_ok(b) &&
           dwki_array_grow(&b->memory, (void *)&writer->data, &writer->capacity, writer->size, room,
                           1, &b->failure) == DWK_OK;
}

static uint64_t hash_text(const char *text, size_t length)
{
    uint64_t hash = length, word = 0;
    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = dwki_hash_mix(hash, word);
    }
    while (length-- > 0)
        word = word << 8 | (uint8_t)text[length];
    return dwki_hash_mix(hash, word);
}

uint64_t dwki_output_string(dwki_output *output, const char *text, size_t length)
{
    dwk_builder *b = output->builder;
    dwk_writer *writer = &output->writer;
    uint64_t hash = hash_text(text, length);
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&output->strings, hash, &probe));) {
        size_t offset = (size_t)(uintptr_t)slot->item - 1;
        if (length < writer->size - offset && memcmp(writer->data + offset, text, length + 1) == 0)
            return offset;
    }
    size_t offset = writer->size;
    if (dwki_output_reserve(output, length + 1) &&
        dwki_hash_add(&b->memory, &output->strings, hash, (const void *)(uintptr_t)(offset + 1),
                      &b->failure) == DWK_OK)
        dwki_write_bytes(writer, text, length + 1);
    return offset;
}

static void keep_fixup(void *user, const dwk_fixup *fixup)
{
    dwki_output *output = user;
    dwk_builder *b = output->builder;
    if (dwki_builder_ok(b))
        (void)DWKI_PUSH(&b->memory, &output->fixups, &b->failure, *fixup);
}

dwk_status dwk_builder_open(const dwk_builder_options *options, dwk_builder **builder,
                            dwk_error *error)
{
    *builder = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwk_builder_options known;
    dwki_options_copy(&known, sizeof known, options);
    if (known.encoding.address_size == 0)
        known.encoding.address_size = 8;
    dwk_writer empty = dwk_writer_begin(NULL, 0, known.encoding);
    DWKI_TRY(dwk_writer_status(&empty, error));
    known.encoding = empty.encoding;
    if (known.encoding.version < 4)
        return dwki_fail(error, DWK_E_UNSUPPORTED, "units are built in versions 4 and 5 only");

    dwk_builder *b = dwki_allocate_owner(known.allocator, known.memory_limit, sizeof *b, error);
    if (!b)
        return DWK_E_NO_MEMORY;
    b->options = known;
    b->arena.memory = &b->memory;
    bool is_5 = known.encoding.version == 5;
    const dwk_section_id ids[DWKI_OUT_COUNT] = {
        [DWKI_OUT_INFO] = DWK_SECTION_INFO,
        [DWKI_OUT_ABBREV] = DWK_SECTION_ABBREV,
        [DWKI_OUT_STR] = DWK_SECTION_STR,
        [DWKI_OUT_LINE] = DWK_SECTION_LINE,
        [DWKI_OUT_LINE_STR] = DWK_SECTION_LINE_STR,
        [DWKI_OUT_RANGES] = is_5 ? DWK_SECTION_RNGLISTS : DWK_SECTION_RANGES,
        [DWKI_OUT_LOCATIONS] = is_5 ? DWK_SECTION_LOCLISTS : DWK_SECTION_LOC};
    for (size_t i = 0; i < DWKI_OUT_COUNT; i++) {
        dwki_output *output = &b->outputs[i];
        *output = (dwki_output){.writer = empty, .builder = b, .id = ids[i]};
        output->writer.relocate = known.relocate ? keep_fixup : NULL;
        output->writer.user = output;
    }
    *builder = b;
    return DWK_OK;
}

void dwk_builder_close(dwk_builder *builder)
{
    if (!builder)
        return;
    dwki_memory *memory = &builder->memory;
    for (size_t i = 0; i < DWKI_OUT_COUNT; i++) {
        dwki_release(memory, builder->outputs[i].writer.data);
        dwki_release(memory, builder->outputs[i].fixups.items);
        dwki_release(memory, builder->outputs[i].strings.slots);
    }
    dwki_arena_release(&builder->arena);
    dwki_release(memory, builder->abbrevs.slots);
    dwki_release(memory, builder->labels.items);
    dwki_release(memory, builder->late.items);
    dwki_release(memory, builder->op_places.items);
    dwki_release(memory, builder);
}

static void deliver_fixups(const dwki_output *output, dwk_bytes bytes)
{
    const dwk_builder_options *options = &output->builder->options;
    dwk_reader fields = dwk_reader_begin(bytes, options->encoding.big_endian);
    for (size_t i = 0; i < output->fixups.count; i++) {
        dwk_fixup fixup = output->fixups.items[i];
        /* A reference to a later unit was filled in after its fixup was kept. */
        dwk_reader_seek(&fields, fixup.offset);
        if (fixup.kind == DWK_FIXUP_SECTION_OFFSET)
            fixup.addend = (int64_t)dwk_read_unsigned(&fields, fixup.size);
        options->relocate(options->user, output->id, &fixup);
    }
}

dwk_status dwk_builder_finish(dwk_builder *builder, const dwk_section_bytes **sections,
                              size_t *count, dwk_error *error)
{
    *sections = NULL;
    *count = 0;
    dwki_output *abbrevs = &builder->outputs[DWKI_OUT_ABBREV];
    if (builder->depth > 0)
        dwki_builder_misuse(builder, "DIEs are still open", builder->depth);
    if (!dwki_builder_ok(builder) || !dwki_resolve_references(builder, 0, true) ||
        !dwki_output_reserve(abbrevs, 1))
        return dwki_fail_again(error, &builder->failure);
    if (builder->abbrev_count > 0)
        dwki_write_byte(&abbrevs->writer, 0);
    for (size_t i = 0; i < DWKI_OUT_COUNT; i++) {
        const dwki_output *output = &builder->outputs[i];
        dwk_bytes bytes = {output->writer.data, output->writer.size};
        if (bytes.size > 0)
            builder->sections[(*count)++] = (dwk_section_bytes){.id = output->id, .bytes = bytes};
        deliver_fixups(output, bytes);
    }
    *sections = builder->sections;
    dwki_fail(&builder->failure, DWK_E_ARGUMENT, "the builder has finished");
    return DWK_OK;
}
