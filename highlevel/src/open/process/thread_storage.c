/* Where a thread keeps a module's thread-local variables. The ABI fixes the place of the program's
 * block. Those of libraries are in glibc's records, whose layout it publishes for debuggers as the
 * `_thread_db_*` symbols. */
#include "open/process/process.h"

#include "query/unwind/unwind_arch.h"

enum {
    DESCRIPTOR_OFFSET = 8, /* in such a symbol, past the field's size and count */
    MAX_SLOT_LISTS = 4096,
};

/* In the first file that defines it, or 0. */
static uint64_t symbol_address(const dwk_process *process, const char *name)
{
    for (size_t i = 0; i < process->files.count; i++) {
        const dwki_process_file *file = &process->files.items[i];
        const dwk_symbol *symbol;
        if (file->object && dwk_object_symbol_by_name(file->object, name, &symbol, NULL) == DWK_OK)
            return symbol->address + file->public.bias;
    }
    return 0;
}

/* Reads the field that a `_thread_db_*` symbol describes, of the structure at `address`. */
static bool read_field(dwk_process *process, uint64_t address, const char *name, uint64_t *value)
{
    uint64_t descriptor = symbol_address(process, name), offset;
    return address != 0 && descriptor != 0 &&
           dwki_process_read_number(process, descriptor + DESCRIPTOR_OFFSET, 4, &offset) &&
           dwki_process_read_word(process, address + offset, 0, value);
}

/* The count of loads and unloads at which a module got its id. Each list has its length, the next
 * list, and two words for each id. */
static bool generation_of(dwk_process *process, uint64_t id, uint64_t *generation)
{
    uint64_t list, length;
    if (!read_field(process, symbol_address(process, "_rtld_global"),
                    "_thread_db_rtld_global__dl_tls_dtv_slotinfo_list", &list))
        return false;
    for (unsigned i = 0; i < MAX_SLOT_LISTS && dwki_process_read_word(process, list, 0, &length);
         i++) {
        if (id < length)
            return dwki_process_read_word(process, list, (int64_t)(2 + 2 * id), generation);
        id -= length;
        if (!dwki_process_read_word(process, list, 1, &list))
            break;
    }
    return false;
}

/* A block that is allocated on first use. The thread's vector has two words for each id, after its
 * length and the generation that it has caught up with. An older one holds another module's block.
 */
static bool dynamic_block(dwk_process *process, uint64_t vector, uint64_t link_entry,
                          uint64_t *block)
{
    uint64_t id, length, seen, generation;
    return read_field(process, link_entry, "_thread_db_link_map_l_tls_modid", &id) && id != 0 &&
           dwki_process_read_word(process, vector, -2, &length) && id <= length &&
           dwki_process_read_word(process, vector, 0, &seen) &&
           generation_of(process, id, &generation) && generation <= seen &&
           dwki_process_read_word(process, vector, (int64_t)(2 * id), block) && *block != 0 &&
           *block != dwki_address_mask(process->target.address_size);
}

static bool library_block(dwk_process *process, uint64_t thread_pointer,
                          const dwki_process_file *file, dwki_thread_storage_shape shape,
                          uint64_t *block)
{
    uint64_t offset, vector;
    if (!read_field(process, file->link_entry, "_thread_db_link_map_l_tls_offset", &offset))
        return false;
    /* Zero and small negative numbers mean that it has no place beside the program's. */
    if (offset != 0 && offset <= dwki_address_mask(process->target.address_size) / 2) {
        *block = shape.is_below ? thread_pointer - offset : thread_pointer + offset;
        return true;
    }
    return dwki_process_read_word(process, thread_pointer, shape.vector_slot, &vector) &&
           dynamic_block(process, vector, file->link_entry, block);
}

static uint64_t program_block(uint64_t thread_pointer, dwki_program_header header,
                              dwki_thread_storage_shape shape)
{
    uint64_t slack = header.alignment > 0 ? header.alignment - 1 : 0;
    if (shape.is_below)
        return thread_pointer - header.size - (-(header.address + header.size) & slack);
    return thread_pointer + ((shape.control_block_size + slack) & ~slack);
}

bool dwki_process_thread_local(void *user, const dwk_module *module, uint64_t offset,
                               uint64_t *address)
{
    const dwki_process_thread *thread = user;
    const dwki_process_file *file = dwki_process_file_at(thread->process, module->range.begin);
    if (!file || thread->thread_pointer == 0)
        return false;
    dwki_program_header header = dwki_program_header_first(&file->headers, PT_TLS);
    dwki_thread_storage_shape shape =
        dwki_unwind_arch_of(thread->process->target.arch)->thread_storage;
    uint64_t pointer = thread->thread_pointer - shape.pointer_bias;
    uint64_t block = program_block(pointer, header, shape);
    if (offset >= header.size ||
        (!file->is_program && !library_block(thread->process, pointer, file, shape, &block)))
        return false;
    *address = block + offset;
    return true;
}
