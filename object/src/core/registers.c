/* A thread's registers, by its architecture's record. */
#include "core/core.h"

const dwki_core_arch *dwki_core_arch_of(const dwk_object_info *info)
{
    static const dwki_core_arch *const records[] = {
#define DWKI_CORE_ARCH(name) &dwki_core_##name,
#include "core/arch/list.def"
    };
    for (size_t i = 0; i < DWKI_COUNT(records); i++) {
        if (records[i]->arch == info->arch && records[i]->address_size == info->address_size)
            return records[i];
    }
    return NULL;
}

static bool holds_registers(const dwki_core_arch *arch, uint32_t type)
{
    for (size_t i = 0; i < arch->run_count; i++) {
        if (arch->runs[i].note == type)
            return true;
    }
    return type == arch->thread_pointer.note;
}

void dwki_thread_keep_note(const dwk_core *core, dwki_core_thread *thread, uint32_t type,
                           dwk_bytes contents)
{
    if (type == DWKI_NOTE_OF_ZEROS || !holds_registers(core->arch, type))
        return;
    for (size_t i = 0; i < DWKI_COUNT(thread->notes); i++) {
        dwki_register_note *note = &thread->notes[i];
        if (note->type == type || note->type == 0) {
            *note = (dwki_register_note){type, contents};
            return;
        }
    }
}

dwk_bytes dwki_thread_register(const dwki_core_thread *thread, const dwki_register_run *run,
                               uint32_t index)
{
    static const uint8_t zeros[8] = {0};
    if (run->note == DWKI_NOTE_OF_ZEROS)
        return (dwk_bytes){zeros, run->size};
    int offset = run->offset + (int)index * run->step;
    for (size_t i = 0; i < DWKI_COUNT(thread->notes); i++) {
        dwk_bytes value = dwki_clip(thread->notes[i].contents, (uint64_t)offset, run->size);
        if (thread->notes[i].type == run->note && value.size == run->size)
            return value;
    }
    return (dwk_bytes){0};
}

dwk_status dwk_core_register(const dwk_core *core, size_t index, uint32_t number, dwk_bytes *value)
{
    for (size_t i = 0; index < core->threads.count && i < core->arch->run_count; i++) {
        const dwki_register_run *run = &core->arch->runs[i];
        if (number - run->number >= run->count)
            continue;
        *value = dwki_thread_register(&core->threads.items[index], run, number - run->number);
        if (value->size > 0)
            return DWK_OK;
    }
    return DWK_NOT_FOUND;
}
