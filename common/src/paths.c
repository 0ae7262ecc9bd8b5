#include <dwki/paths.h>

#include <string.h>

bool dwki_join_path(char *path, size_t size, const char *const *parts)
{
    size_t used = 0;
    for (; *parts; parts++) {
        size_t length = strnlen(*parts, size);
        if (length >= size - used)
            return false;
        memcpy(path + used, *parts, length);
        used += length;
    }
    path[used] = '\0';
    return true;
}

const char *dwki_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/' || *path == '\\')
            name = path + 1;
    }
    return name;
}

void dwki_cut_to_directory(char *path)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash + 1 : path) = '\0';
}
