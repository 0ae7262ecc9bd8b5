/* Generates a function for x86-64 with a written FDE and LSDA, and has libstdc++ throw into it:
 *
 *     try { thrower(); return 0; } catch (int) { return 1; } catch (double) { return 2; }
 *     catch (...) { return 3; }
 *
 * It prints what that returns for no exception, an int, a double and a char. */
#include "support/support.h"

#include <dwarf/lowlevel/frame_writer.h>
#include <dwarf/lowlevel/lsda_writer.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

// clang-format off
static const uint8_t code[] = {
    0x53,             /*  0: push rbx */
    0xff, 0xd7,       /*  1: call rdi */
    0x31, 0xc0,       /*  3: xor eax, eax */
    0x5b, 0xc3,       /*  5: pop rbx; ret */
    0x48, 0x89, 0xc7, /*  7: the landing pad: mov rdi, rax */
    0x48, 0x89, 0xd3, /* 10: mov rbx, rdx, which is the filter */
    0xff, 0x15, 13, 0, 0, 0, /* 13: call [32], which ends the exception */
    0x48, 0x89, 0xd8, /* 19: mov rax, rbx */
    0x5b, 0xc3,       /* 22: pop rbx; ret */
};
// clang-format on

enum {
    PAGE = 4096,
    HANDLER_SLOT = 32,
    LSDA = 64,
    FRAMES = 256,
    RBX = 3,
    RELATIVE = DWK_EH_PE_pcrel | DWK_EH_PE_sdata4,
};

static void *runtime;
static const char *thrown_type;

#define RUNTIME(type, name) ((type)(uintptr_t)dlsym(runtime, name))

static void thrower(void)
{
    if (thrown_type)
        RUNTIME(void (*)(void *, void *, void *),
                "__cxa_throw")(RUNTIME(void *(*)(size_t), "__cxa_allocate_exception")(8),
                               dlsym(runtime, thrown_type), NULL);
}

static void end_exception(void *exception)
{
    RUNTIME(void *(*)(void *), "__cxa_begin_catch")(exception);
    RUNTIME(void (*)(void), "__cxa_end_catch")();
}

static dwk_address in_runtime(const char *name)
{
    return (dwk_address){RUNTIME(uintptr_t, name), NULL};
}

static dwk_writer writer_at(uint8_t *data, size_t capacity)
{
    dwk_writer out = dwk_writer_begin(data, capacity, (dwk_encoding){.address_size = 8});
    out.address = (uintptr_t)data;
    return out;
}

static bool write_tables(uint8_t *page)
{
    uint64_t start = (uintptr_t)page;
    const dwk_address types[] = {in_runtime("_ZTIi"), in_runtime("_ZTId"), {0, NULL}};
    const dwk_lsda_clause clauses[] = {{3, 0}, {2, 1}, {1, 2}};
    const dwk_lsda_call call = {{start + 1, start + 3}, start + 7, 3};
    dwk_lsda_options lsda = {sizeof lsda, start,          &call, 1,
                             clauses,     COUNT(clauses), types, .type_count = COUNT(types)};
    dwk_writer out = writer_at(page + LSDA, FRAMES - LSDA);
    if (dwk_lsda_write(&out, &lsda, NULL) != DWK_OK)
        return false;

    dwk_cie_options options = {sizeof options,
                               DWK_ARCH_X86_64,
                               .has_lsda = true,
                               .personality = in_runtime("__gxx_personality_v0"),
                               .lsda_encoding = RELATIVE,
                               .address_encoding = RELATIVE};
    dwk_written_cie cie;
    out = writer_at(page + FRAMES, PAGE - FRAMES);
    dwk_cie_write(&out, &options, &cie, NULL);
    dwk_fde_writer fde = dwk_fde_begin(&out, &cie, (dwk_address){start, NULL}, sizeof code,
                                       &(dwk_address){start + LSDA, NULL});
    dwk_fde_cfa_offset(&fde, start + 1, 16);
    dwk_fde_saved(&fde, start + 1, RBX, -16);
    dwk_fde_cfa_offset(&fde, start + 6, 8);
    dwk_fde_cfa_offset(&fde, start + 7, 16);
    dwk_fde_cfa_offset(&fde, start + 23, 8);
    return dwk_fde_end(&fde, NULL) == DWK_OK && dwk_write_unsigned(&out, 0, 4);
}

int main(void)
{
    runtime = dlopen("libstdc++.so.6", RTLD_NOW);
    uint8_t *pages =
        mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!runtime || pages == MAP_FAILED)
        return 1;
    uint8_t *page = pages + PAGE; /* UBSan reads the bytes before a function that is called. */
    if (!write_tables(page))
        return 1;
    uintptr_t handler = (uintptr_t)end_exception;
    memcpy(page, code, sizeof code);
    memcpy(page + HANDLER_SLOT, &handler, sizeof handler);
    if (mprotect(page, PAGE, PROT_READ | PROT_EXEC) != 0)
        return 1;
    RUNTIME(void (*)(void *), "__register_frame")(page + FRAMES);
    const char *const types[] = {NULL, "_ZTIi", "_ZTId", "_ZTIc"};
    for (size_t i = 0; i < COUNT(types); i++) {
        thrown_type = types[i];
        printf("%ld\n", ((long (*)(void (*)(void)))(uintptr_t)page)(thrower));
    }
    return 0;
}
