/* Telling a file's kind from its first bytes. */
#include "coff/coff.h"
#include "internal.h"

#define MAGIC(literal) "" literal, sizeof(literal) - 1

static const struct {
    const char *magic;
    size_t size;
    const dwki_format *format;
} formats[] = {
    {MAGIC("\177ELF"), &dwki_elf_format},
    {MAGIC("\xce\xfa\xed\xfe"), &dwki_macho_format},
    {MAGIC("\xcf\xfa\xed\xfe"), &dwki_macho_format},
    {MAGIC("\xfe\xed\xfa\xce"), &dwki_macho_format},
    {MAGIC("\xfe\xed\xfa\xcf"), &dwki_macho_format},
    {MAGIC("\0asm\1\0\0\0"), &dwki_wasm_format},
};

static const struct {
    const char *magic;
    size_t size;
    const char *kind;
} other_kinds[] = {
    {MAGIC("!<arch>\n"), "it is an archive, whose members are opened one by one"},
    {MAGIC("!<thin>\n"), "it is a thin archive, whose members are opened one by one"},
    {MAGIC("<bigaf>\n"), "it appears to be an AIX archive of XCOFF files"},
    {MAGIC("\x01\xdf"), "it appears to be XCOFF"},
    {MAGIC("\x01\xf7"), "it appears to be 64-bit XCOFF"},
    {MAGIC("Microsoft C/C++ "), "it appears to be a PDB file, which holds CodeView and no DWARF"},
    {MAGIC("BSJB"), "it appears to be a portable PDB file, which holds no DWARF"},
    {MAGIC("BC\xc0\xde"), "it appears to be LLVM bitcode, as -flto writes"},
    {MAGIC("\xde\xc0\x17\x0b"), "it appears to be LLVM bitcode, as -flto writes"},
    {MAGIC("\xca\xfe\xba\xbe"), "it appears to be a Java class"},
    {MAGIC("\0asm"), "it appears to be a WebAssembly component, or of an unknown version"},
    {MAGIC("\0\0\xff\xff\0\0"), "it appears to be an entry of an import library"},
    {MAGIC("\0\0\xff\xff"), "it appears to be MSVC's intermediate code, as /GL writes"},
    {MAGIC("MZ"), "it appears to be an MS-DOS program, or the start of a PE image"},
    {MAGIC("MDMP"), "it appears to be a minidump"},
    {MAGIC("\x1f\x8b"), "it appears to be compressed with gzip"},
    {MAGIC("\3757zXZ\0"), "it appears to be compressed with xz"},
    {MAGIC("\x28\xb5\x2f\xfd"), "it appears to be compressed with zstd"},
    {MAGIC("BZh"), "it appears to be compressed with bzip2"},
    {MAGIC("PK\3\4"), "it appears to be a zip file"},
    {MAGIC("#!"), "it appears to be a script"},
    {MAGIC("\xff\xfe"), "it appears to be text"},
};

static bool looks_like_text(dwk_bytes bytes)
{
    bytes = dwki_clip(bytes, 0, 512);
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] < ' ' && (bytes.data[i] < '\t' || bytes.data[i] > '\r'))
            return false;
    }
    return true;
}

static const char *describe(dwk_bytes bytes)
{
    if (bytes.size == 0)
        return "it is empty";
    for (size_t i = 0; i < DWKI_COUNT(other_kinds); i++) {
        if (dwki_bytes_start(bytes, other_kinds[i].magic, other_kinds[i].size))
            return other_kinds[i].kind;
    }
    return looks_like_text(bytes) ? "it appears to be text" : "its kind is unknown";
}

dwk_status dwki_identify(dwk_bytes bytes, const dwki_format **format, dwk_error *error)
{
    for (size_t i = 0; i < DWKI_COUNT(formats); i++) {
        *format = formats[i].format;
        if (dwki_bytes_start(bytes, formats[i].magic, formats[i].size))
            return DWK_OK;
    }
    *format = &dwki_coff_format;
    if (dwki_is_coff(bytes))
        return DWK_OK;
    dwki_fail(error, DWK_E_NOT_OBJECT, "not an ELF, Mach-O, PE/COFF or WebAssembly file");
    if (error)
        error->detail = describe(bytes);
    return DWK_E_NOT_OBJECT;
}
