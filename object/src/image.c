#include "image.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_INFLATED_LIMIT ((uint64_t)16 << 30)

enum {
    READ_SIZE = 64 * 1024,
    /* Linux allows a process 65,530 mappings, and a program may have more `.dwo` files than that.
     * Once many are mapped, small files are read instead, and at last all are. */
    MANY_MAPPINGS = 8192,
    MOST_MAPPINGS = 56000,
    SMALL_FILE_SIZE = 128 * 1024,
};

static atomic_size_t mapping_count; /* in the whole process */

static bool is_worth_a_mapping(size_t size)
{
    return atomic_load(&mapping_count) < (size <= SMALL_FILE_SIZE ? MANY_MAPPINGS : MOST_MAPPINGS);
}

dwki_settings dwki_settings_from(const dwk_object_options *options)
{
    dwk_object_options known;
    dwki_options_copy(&known, sizeof known, options);
    dwki_memory memory;
    dwki_memory_init(&memory, known.allocator, 0);
    return (dwki_settings){
        .flags = known.flags,
        .arch = known.arch,
        .allocator = memory.allocator,
        .memory_limit = known.memory_limit,
        .inflated_limit = known.inflated_limit ? known.inflated_limit : DEFAULT_INFLATED_LIMIT,
    };
}

dwk_status dwki_image_borrow(dwk_bytes bytes, const dwki_settings *settings, dwki_image **image,
                             dwk_error *error)
{
    *image =
        dwki_allocate_owner(&settings->allocator, settings->memory_limit, sizeof **image, error);
    if (!*image)
        return DWK_E_NO_MEMORY;
    (*image)->bytes = bytes;
    atomic_init(&(*image)->users, 1);
    return DWK_OK;
}

dwki_image *dwki_image_share(dwki_image *image)
{
    atomic_fetch_add(&image->users, 1);
    return image;
}

void dwki_image_release(dwki_image *image)
{
    if (!image || atomic_fetch_sub(&image->users, 1) != 1)
        return;
    if (image->mapped) {
        dwki_unmap(image->bytes);
        atomic_fetch_sub(&mapping_count, 1);
    }
    dwki_release(&image->memory, image->buffer);
    dwki_release(&image->memory, image);
}

dwk_status dwki_image_grow(dwki_image *image, size_t extra, dwk_error *error)
{
    if (image->buffer_size - image->bytes.size < extra)
        DWKI_TRY(dwki_array_grow(&image->memory, (void *)&image->buffer, &image->buffer_size,
                                 image->bytes.size, extra, 1, error));
    image->bytes.data = image->buffer;
    return DWK_OK;
}

/* A regular file is read from its start, and its descriptor's position is left alone. */
static dwk_status read_all(dwki_image *image, int descriptor, bool regular, size_t expected,
                           dwk_error *error)
{
    DWKI_TRY(dwki_image_grow(image, expected + 1, error));
    for (;;) {
        if (image->bytes.size == image->buffer_size)
            DWKI_TRY(dwki_image_grow(image, READ_SIZE, error));
        uint8_t *end = image->buffer + image->bytes.size;
        size_t room = image->buffer_size - image->bytes.size;
        ssize_t count = regular ? pread(descriptor, end, room, (off_t)image->bytes.size)
                                : read(descriptor, end, room);
        if (count == 0)
            return DWK_OK;
        if (count > 0)
            image->bytes.size += (size_t)count;
        else if (errno != EINTR)
            return dwki_fail_system(error, "cannot read the file", errno);
    }
}

static dwk_status fill(dwki_image *image, int descriptor, uint32_t flags, dwk_error *error)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return dwki_fail_system(error, "cannot read the file", errno);
    if (S_ISDIR(file.st_mode))
        return dwki_fail(error, DWK_E_NOT_OBJECT, "not an object file: it is a directory");
    if (S_ISCHR(file.st_mode) || S_ISBLK(file.st_mode))
        return dwki_fail(error, DWK_E_NOT_OBJECT, "not an object file: it is a terminal or device");
    if (!S_ISREG(file.st_mode))
        return read_all(image, descriptor, false, READ_SIZE, error);
    if ((uint64_t)file.st_size > SIZE_MAX / 2)
        return dwki_fail(error, DWK_E_LIMIT, "the file is too large for this address space");

    image->modified = (uint64_t)file.st_mtime;
    size_t size = (size_t)file.st_size;
    if (size == 0)
        return DWK_OK;
    if ((flags & DWK_OBJECT_READ) || !is_worth_a_mapping(size))
        return read_all(image, descriptor, true, size, error);
    DWKI_TRY(dwki_map_descriptor(descriptor, size, &image->bytes, error));
    image->mapped = true;
    atomic_fetch_add(&mapping_count, 1);
    return DWK_OK;
}

dwk_status dwki_image_from_descriptor(int descriptor, const dwki_settings *settings,
                                      dwki_image **image, dwk_error *error)
{
    DWKI_TRY(dwki_image_borrow((dwk_bytes){NULL, 0}, settings, image, error));
    dwk_status status = fill(*image, descriptor, settings->flags, error);
    if (status != DWK_OK) {
        dwki_image_release(*image);
        *image = NULL;
    }
    return status;
}

static dwk_status open_file(const char *path, int flags, const dwki_settings *settings,
                            dwki_image **image, dwk_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | flags);
    if (descriptor < 0)
        return dwki_fail_system(error, "cannot open the file", errno);
    dwk_status status = dwki_image_from_descriptor(descriptor, settings, image, error);
    close(descriptor);
    return status;
}

dwk_status dwki_image_open_regular(const char *path, const dwki_settings *settings,
                                   dwki_image **image, dwk_error *error)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return dwki_fail_system(error, "cannot open the file", errno);
    if (!S_ISREG(file.st_mode))
        return dwki_fail(error, DWK_E_NOT_OBJECT, "not a regular file");
    return open_file(path, O_NONBLOCK, settings, image, error);
}

dwk_status dwki_image_open(const char **path, char *inner, const dwki_settings *settings,
                           dwki_image **image, dwk_error *error)
{
    if (!dwki_bundle_file(*path, "", inner, PATH_MAX))
        return open_file(*path, 0, settings, image, error);
    *path = inner;
    return dwki_image_open_regular(inner, settings, image, error);
}

bool dwki_bundle_file(const char *path, const char *preferred, char *file, size_t size)
{
    const char *separator = *path && path[strlen(path) - 1] == '/' ? "" : "/";
    if (!dwki_join_path(file, size, DWKI_PARTS(path, separator, "Contents/Resources/DWARF/")))
        return false;
    DIR *directory = opendir(file);
    if (!directory)
        return false;
    char first[NAME_MAX + 1] = "";
    for (const struct dirent *entry; (entry = readdir(directory));) {
        bool is_preferred = strcmp(entry->d_name, preferred) == 0;
        if (entry->d_name[0] != '.' &&
            (is_preferred || !first[0] || strcmp(entry->d_name, first) < 0))
            dwki_join_path(first, sizeof first, DWKI_PARTS(entry->d_name));
        if (is_preferred)
            break;
    }
    closedir(directory);
    size_t used = strlen(file);
    return first[0] && dwki_join_path(file + used, size - used, DWKI_PARTS(first));
}
