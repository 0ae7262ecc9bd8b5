/* The loader lists files in the order of loading. So a library that a permanent file needs is
 * permanent, and so is all that comes before it, preloaded libraries included. */
#include "backtrace/loader/permanent.h"

#include <dwki/paths.h>

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

typedef struct listed_file {
    dwki_mapped_file file;
    const char *soname; /* or "" */
} listed_file;

typedef struct file_listing {
    dwki_memory *memory;
    DWKI_ARRAY(listed_file) files;
    DWKI_ARRAY(const char *) needs; /* of permanent files, and met by no file so far */
    size_t permanent_count;
    dwki_loaded_visitor *visit;
    void *user;
    dwk_status status;
    dwk_error *error;
} file_listing;

/* The next entry with that tag after `*entry`, which starts NULL. */
static bool next_dynamic(const dwki_mapped_file *file, int64_t tag, const Elf64_Dyn **entry)
{
    const Elf64_Phdr *segment = dwki_loaded_segment(file, PT_DYNAMIC);
    if (!segment)
        return false;
    *entry = *entry ? *entry + 1 : (const Elf64_Dyn *)(file->bias + segment->p_vaddr);
    while ((*entry)->d_tag != DT_NULL && (*entry)->d_tag != tag)
        ++*entry;
    return (*entry)->d_tag == tag;
}

static const char *dynamic_string(const dwki_mapped_file *file, const Elf64_Dyn *entry)
{
    const Elf64_Dyn *table = NULL;
    if (!next_dynamic(file, DT_STRTAB, &table))
        return "";
    /* Only some loaders relocate the entry. */
    dwk_bytes strings = dwki_loaded_from(file, table->d_un.d_ptr);
    if (strings.size == 0)
        strings = dwki_loaded_from(file, file->bias + table->d_un.d_ptr);
    return entry->d_un.d_val < strings.size ? (const char *)strings.data + entry->d_un.d_val : "";
}

static bool meets(const listed_file *listed, const char *need)
{
    return strcmp(listed->soname, need) == 0 || strcmp(listed->file.name, need) == 0 ||
           strcmp(dwki_base_name(listed->file.name), need) == 0;
}

static dwk_status add_needs(file_listing *l, const dwki_mapped_file *file)
{
    for (const Elf64_Dyn *entry = NULL; next_dynamic(file, DT_NEEDED, &entry);) {
        const char *need = dynamic_string(file, entry);
        bool is_known = !*need;
        for (size_t i = 0; i < l->files.count && !is_known; i++)
            is_known = meets(&l->files.items[i], need);
        if (!is_known)
            DWKI_TRY(DWKI_PUSH(l->memory, &l->needs, l->error, need));
    }
    return DWK_OK;
}

/* Takes out the needs that the file meets, and says whether there were any. */
static bool settle_needs(file_listing *l, const listed_file *listed)
{
    size_t count = l->needs.count;
    l->needs.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!meets(listed, l->needs.items[i]))
            l->needs.items[l->needs.count++] = l->needs.items[i];
    }
    return l->needs.count < count;
}

/* The name is made absolute, for a program that leaves its directory and has no /proc. */
static dwk_status visit_file(const file_listing *l, dwki_mapped_file file)
{
    char path[PATH_MAX];
    if (file.kind == DWKI_LOADED_PROGRAM && getauxval(AT_EXECFN))
        file.name = (const char *)getauxval(AT_EXECFN);
    if (file.kind == DWKI_LOADED_VDSO)
        file.name = "[vdso]";
    else if (realpath(file.name, path))
        file.name = path;
    return l->visit(l->user, &file, l->error);
}

static dwk_status list_file(file_listing *l, const struct dl_phdr_info *info)
{
    listed_file listed = {.file = {.bias = info->dlpi_addr,
                                   .segments = info->dlpi_phdr,
                                   .segment_count = info->dlpi_phnum,
                                   .name = info->dlpi_name ? info->dlpi_name : ""}};
    dwki_mapped_file *file = &listed.file;
    if ((uintptr_t)info->dlpi_phdr == getauxval(AT_PHDR))
        file->kind = DWKI_LOADED_PROGRAM;
    else if (dwki_loaded_from(file, getauxval(AT_SYSINFO_EHDR)).size > 0)
        file->kind = DWKI_LOADED_VDSO;
    const Elf64_Dyn *soname = NULL;
    listed.soname = next_dynamic(file, DT_SONAME, &soname) ? dynamic_string(file, soname) : "";
    DWKI_TRY(DWKI_PUSH(l->memory, &l->files, l->error, listed));

    if (!settle_needs(l, &listed) && file->kind == DWKI_LOADED_LIBRARY) {
        bool is_own = dwki_range_has(dwki_loaded_code(file), (uintptr_t)list_file);
        return is_own ? visit_file(l, *file) : DWK_OK;
    }
    for (; l->permanent_count < l->files.count; l->permanent_count++) {
        const dwki_mapped_file *permanent = &l->files.items[l->permanent_count].file;
        DWKI_TRY(add_needs(l, permanent));
        DWKI_TRY(visit_file(l, *permanent));
    }
    return DWK_OK;
}

static int on_loaded_file(struct dl_phdr_info *info, size_t size, void *user)
{
    (void)size;
    file_listing *l = user;
    l->status = list_file(l, info);
    return l->status != DWK_OK;
}

dwk_status dwki_visit_permanent_files(dwki_memory *memory, dwki_loaded_visitor *visit, void *user,
                                      dwk_error *error)
{
    file_listing l = {.memory = memory, .visit = visit, .user = user, .error = error};
    dl_iterate_phdr(on_loaded_file, &l);
    dwki_release(memory, l.files.items);
    dwki_release(memory, (void *)l.needs.items);
    return l.status;
}
