#include <dwki/host.h>

#include <errno.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20,
};

dwk_status dwki_map_descriptor(int descriptor, size_t size, dwk_bytes *bytes, dwk_error *error)
{
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return dwki_fail_system(error, "cannot map the file", errno);
    *bytes = (dwk_bytes){data, size};
    return DWK_OK;
}

void *dwki_map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void dwki_unmap(dwk_bytes bytes)
{
    munmap((void *)bytes.data, bytes.size);
}

void dwki_prefer_huge_pages(void *block, size_t size)
{
#ifdef MADV_HUGEPAGE
    size_t skipped = -(uintptr_t)block % HUGE_PAGE_SIZE;
    if (block && size >= skipped + HUGE_PAGE_SIZE)
        (void)madvise((char *)block + skipped, (size - skipped) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE,
                      MADV_HUGEPAGE);
#else
    (void)block, (void)size;
#endif
}
