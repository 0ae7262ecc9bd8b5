/* The `ar` format, with GNU's, BSD's and Microsoft's ways of storing long names. */
#include "archive/archive.h"

enum {
    MAGIC_SIZE = 8,
    LONGEST_NAME = 4096,
};

typedef struct header {
    uint64_t offset;
    dwk_bytes name;
    uint64_t modified;
    uint64_t size;
} header;

typedef struct listing {
    dwk_archive *archive;
    const dwki_member *whole;
    dwk_reader reader;
    bool thin;
    dwk_bytes long_names;
} listing;

bool dwki_is_ar(dwk_bytes bytes)
{
    return DWKI_BYTES_START(bytes, "!<arch>\n") || DWKI_BYTES_START(bytes, "!<thin>\n");
}

static bool is_digit_at(dwk_bytes text, size_t index)
{
    return index < text.size && text.data[index] >= '0' && text.data[index] <= '9';
}

/* Takes a decimal number off the start of a field, which is too short for it to overflow. */
static uint64_t take_number(dwk_bytes *field)
{
    uint64_t value = 0;
    for (; is_digit_at(*field, 0); *field = dwki_clip(*field, 1, UINT64_MAX))
        value = value * 10 + (uint64_t)(field->data[0] - '0');
    return value;
}

static dwk_status read_header(dwk_reader *r, header *h, dwk_error *error)
{
    h->offset = dwk_reader_offset(r);
    h->name = dwk_read_bytes(r, 16);
    dwk_bytes modified = dwk_read_bytes(r, 12);
    dwk_reader_skip(r, 20); /* owner, group and mode */
    dwk_bytes size = dwk_read_bytes(r, 10);
    if (!DWKI_BYTES_START(dwk_read_bytes(r, 2), "`\n") || !is_digit_at(size, 0))
        return dwki_fail_at(error, dwk_reader_ok(r) ? DWK_E_MALFORMED : DWK_E_TRUNCATED,
                            "a member's header is damaged or cut short", h->offset);
    h->modified = take_number(&modified);
    h->size = take_number(&size);
    while (h->name.size > 0 && h->name.data[h->name.size - 1] == ' ')
        h->name.size--;
    return DWK_OK;
}

static dwk_status read_contents(dwk_reader *r, const header *h, dwk_bytes *contents,
                                dwk_error *error)
{
    *contents = dwk_read_bytes(r, h->size);
    if (h->size % 2 == 1 && dwk_reader_left(r) > 0)
        dwk_reader_skip(r, 1);
    return dwki_check_reader(r, "a member runs past the end of the archive", error);
}

dwk_status dwki_ar_contents_at(dwk_bytes file, uint64_t offset, dwk_bytes *contents,
                               dwk_error *error)
{
    dwk_reader r = dwk_reader_begin(file, false);
    dwk_reader_seek(&r, offset);
    header h;
    DWKI_TRY(read_header(&r, &h, error));
    return read_contents(&r, &h, contents, error);
}

/* A name ends at a line end or a zero byte, and GNU puts a slash before that. */
static dwk_bytes cut_name(dwk_bytes text)
{
    text = dwki_clip(text, 0, LONGEST_NAME);
    size_t size = 0;
    while (size < text.size && text.data[size] != '\n' && text.data[size] != 0)
        size++;
    return dwki_clip(text, 0, size > 0 && text.data[size - 1] == '/' ? size - 1 : size);
}

static dwk_status find_name(const listing *l, const header *h, dwki_member *member, dwk_bytes *name,
                            dwk_error *error)
{
    *name = h->name;
    if (DWKI_BYTES_START(h->name, "#1/") && is_digit_at(h->name, 3)) {
        dwk_bytes field = dwki_clip(h->name, 3, UINT64_MAX);
        uint64_t size = take_number(&field);
        *name = dwki_clip(member->bytes, 0, size);
        member->bytes = dwki_clip(member->bytes, size, UINT64_MAX);
    } else if (DWKI_BYTES_START(h->name, "/")) {
        dwk_bytes field = dwki_clip(h->name, 1, UINT64_MAX);
        *name = dwki_clip(l->long_names, take_number(&field), UINT64_MAX);
        if (DWKI_BYTES_START(field, ":")) {
            field = dwki_clip(field, 1, UINT64_MAX);
            member->nested_offset = take_number(&field);
        }
    }
    *name = cut_name(*name);
    if (name->size == 0)
        return dwki_fail_at(error, DWK_E_MALFORMED, "a member has no name", h->offset);
    return DWK_OK;
}

/* A thin archive's names are paths from its own directory. */
static const char *thin_path(dwk_archive *archive, const char *name, dwk_error *error)
{
    const char *slash = archive->path ? strrchr(archive->path, '/') : NULL;
    if (name[0] == '/' || !slash)
        return name;
    dwk_bytes prefix = {(const uint8_t *)archive->path, (size_t)(slash + 1 - archive->path)};
    const char *directory = dwki_copy_text(&archive->arena, prefix, error);
    return directory ? dwki_arena_join(&archive->arena, DWKI_PARTS(directory, name), error) : NULL;
}

static dwk_status add_member(const listing *l, dwki_member *member, dwk_bytes name,
                             dwk_error *error)
{
    dwk_archive *archive = l->archive;
    dwk_archive_entry *public = &member->public;
    public->name = dwki_copy_text(&archive->arena, name, error);
    if (!public->name)
        return DWK_E_NO_MEMORY;
    public->full_name = dwki_arena_join(
        &archive->arena, DWKI_PARTS(l->whole->public.full_name, "(", public->name, ")"), error);
    member->path = l->thin ? thin_path(archive, public->name, error) : NULL;
    if (!public->full_name || (l->thin && !member->path))
        return DWK_E_NO_MEMORY;
    return DWKI_PUSH(&archive->memory, &archive->members, error, *member);
}

static dwk_status read_member(listing *l, dwk_error *error)
{
    header h;
    DWKI_TRY(read_header(&l->reader, &h, error));
    bool table = DWKI_BYTES_START(h.name, "/") && !is_digit_at(h.name, 1);
    dwki_member member = {.public = l->whole->public};
    member.public.modified = h.modified;
    if (table || !l->thin)
        DWKI_TRY(read_contents(&l->reader, &h, &member.bytes, error));
    if (DWKI_BYTES_START(h.name, "//"))
        l->long_names = member.bytes;
    if (table)
        return DWK_OK;
    dwk_bytes name;
    DWKI_TRY(find_name(l, &h, &member, &name, error));
    return DWKI_BYTES_START(name, "__.SYMDEF") ? DWK_OK : add_member(l, &member, name, error);
}

dwk_status dwki_list_ar(dwk_archive *archive, const dwki_member *whole, dwk_error *error)
{
    listing l = {.archive = archive,
                 .whole = whole,
                 .reader = dwk_reader_begin(whole->bytes, false),
                 .thin = DWKI_BYTES_START(whole->bytes, "!<thin>")};
    dwk_reader_skip(&l.reader, MAGIC_SIZE);
    while (dwk_reader_left(&l.reader) > 0)
        DWKI_TRY(read_member(&l, error));
    return DWK_OK;
}
