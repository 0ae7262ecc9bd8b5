/* Reads /proc/self/maps, whose lines are `BEGIN-END rwxp OFFSET DEVICE INODE   PATH`. */
#include "backtrace/loader/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

typedef struct maps_reader {
    int descriptor;
    size_t next;
    size_t size;
    bool has_read;
    char buffer[1024];
} maps_reader;

/* 0 at the end. */
static char peek(maps_reader *r)
{
    while (r->next == r->size) {
        ssize_t size = read(r->descriptor, r->buffer, sizeof r->buffer);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0)
            return '\0';
        r->next = 0;
        r->size = (size_t)size;
        r->has_read = true;
    }
    return r->buffer[r->next];
}

static char take(maps_reader *r)
{
    char c = peek(r);
    r->next += c != '\0';
    return c;
}

static void skip_past(maps_reader *r, char end)
{
    for (char c = take(r); c && c != end;)
        c = take(r);
}

static uint64_t take_number(maps_reader *r, unsigned base)
{
    uint64_t number = 0;
    for (char c; ((c = peek(r)) >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); r->next++)
        number = number * base + (uint64_t)(c <= '9' ? c - '0' : c - 'a' + 10);
    return number;
}

static void take_path(maps_reader *r, dwki_own_mapping *mapping, char *path)
{
    static const char mark[] = " (deleted)";
    while (peek(r) == ' ')
        r->next++;
    size_t size = 0;
    for (char c; (c = take(r)) && c != '\n' && size < PATH_MAX - 1;)
        path[size++] = c;
    path[size] = '\0';
    mapping->is_deleted = size >= sizeof mark && strcmp(path + size - strlen(mark), mark) == 0;
    if (mapping->is_deleted)
        path[size - strlen(mark)] = '\0';
}

/* Reads a line up to its path. `*mapping` holds the line before. */
static void take_fields(maps_reader *r, dwki_own_mapping *mapping)
{
    mapping->range.begin = take_number(r, 16);
    take(r);
    mapping->range.end = take_number(r, 16);
    char permissions[sizeof " rwxp"];
    for (size_t i = 0; i < sizeof permissions; i++)
        permissions[i] = take(r);
    mapping->is_executable = permissions[3] == 'x';
    uint64_t offset = take_number(r, 16);
    take(r);
    skip_past(r, ' ');
    uint64_t inode = take_number(r, 10);
    /* A small library's first page may be mapped again for each of its segments. */
    if (inode != mapping->inode || mapping->file_start == 0)
        mapping->file_start = inode != 0 && offset == 0 ? mapping->range.begin : 0;
    mapping->inode = inode;
}

static bool find_line(maps_reader *r, uintptr_t address, dwki_own_mapping *mapping, char *path)
{
    for (; peek(r); skip_past(r, '\n')) {
        take_fields(r, mapping);
        if (address >= mapping->range.end)
            continue;
        if (path)
            take_path(r, mapping, path);
        return address >= mapping->range.begin;
    }
    return false;
}

bool dwki_own_mapping_at(uintptr_t address, dwki_own_mapping *mapping, char *path)
{
    /* The first is empty once the main thread has ended, and emulators know only the first. */
    static const char *const files[] = {"/proc/self/maps", "/proc/thread-self/maps"};
    int saved_errno = errno;
    maps_reader r = {0};
    bool found = false;
    *mapping = (dwki_own_mapping){0};
    for (size_t i = 0; i < 2 && !r.has_read; i++) {
        r.descriptor = open(files[i], O_RDONLY | O_CLOEXEC);
        if (r.descriptor < 0)
            break;
        found = find_line(&r, address, mapping, path);
        close(r.descriptor);
    }
    errno = saved_errno;
    return found;
}
