/* What DW_AT_language_name and DW_AT_language_version of DWARF 6 come to. */
#include "dump/info/die_printer.h"

/* Each edition covers the versions up to its own. */
static const struct edition {
    uint8_t language;
    uint32_t version;
    char title[16];
} editions[] = {
    {DWK_LNAME_Ada, 1983, "Ada 83"},
    {DWK_LNAME_Ada, 1995, "Ada 95"},
    {DWK_LNAME_Ada, 2005, "Ada 2005"},
    {DWK_LNAME_Ada, 2012, "Ada 2012"},
    {DWK_LNAME_C, 0, "C (K&R and ISO)"},
    {DWK_LNAME_C, 198912, "C89"},
    {DWK_LNAME_C, 199901, "C99"},
    {DWK_LNAME_C, 201112, "C11"},
    {DWK_LNAME_C, 201710, "C17"},
    {DWK_LNAME_C_plus_plus, 0, "ISO C++"},
    {DWK_LNAME_C_plus_plus, 199711, "C++98"},
    {DWK_LNAME_C_plus_plus, 200310, "C++03"},
    {DWK_LNAME_C_plus_plus, 201103, "C++11"},
    {DWK_LNAME_C_plus_plus, 201402, "C++14"},
    {DWK_LNAME_C_plus_plus, 201703, "C++17"},
    {DWK_LNAME_C_plus_plus, 202002, "C++20"},
    {DWK_LNAME_Cobol, 1974, "COBOL-74"},
    {DWK_LNAME_Cobol, 1985, "COBOL-85"},
    {DWK_LNAME_Fortran, 1977, "FORTRAN 77"},
    {DWK_LNAME_Fortran, 1990, "FORTRAN 90"},
    {DWK_LNAME_Fortran, 1995, "Fortran 95"},
    {DWK_LNAME_Fortran, 2003, "Fortran 2003"},
    {DWK_LNAME_Fortran, 2008, "Fortran 2008"},
    {DWK_LNAME_Fortran, 2018, "Fortran 2018"},
};

/* For any other version. A language that is not here is called as its constant is. */
static const struct language {
    uint8_t language;
    char title[31];
} languages[] = {
    {DWK_LNAME_Ada, "ISO Ada"},
    {DWK_LNAME_C, "C (K&R and ISO)"},
    {DWK_LNAME_C_plus_plus, "ISO C++"},
    {DWK_LNAME_C_sharp, "C#"},
    {DWK_LNAME_Cobol, "ISO Cobol"},
    {DWK_LNAME_CPP_for_OpenCL, "C++ for OpenCL"},
    {DWK_LNAME_Fortran, "ISO Fortran"},
    {DWK_LNAME_GLSL, "OpenGL Shading Language"},
    {DWK_LNAME_GLSL_ES, "OpenGL ES Shading Language"},
    {DWK_LNAME_HLSL, "High Level Shading Language"},
    {DWK_LNAME_Modula2, "Modula 2"},
    {DWK_LNAME_Modula3, "Modula 3"},
    {DWK_LNAME_ObjC, "Objective C"},
    {DWK_LNAME_ObjC_plus_plus, "Objective C++"},
    {DWK_LNAME_OpenCL_C, "OpenCL C"},
    {DWK_LNAME_OpenCL_CPP, "OpenCL C++"},
    {DWK_LNAME_Pascal, "ISO Pascal"},
    {DWK_LNAME_PLI, "ANSI PL/I"},
    {DWK_LNAME_RenderScript, "RenderScript Kernel Language"},
    {DWK_LNAME_UPC, "Unified Parallel C (UPC)"},
};

const char *dwki_language_title(uint64_t language, uint64_t version)
{
    for (size_t i = 0; i < DWKI_COUNT(editions); i++)
        if (editions[i].language == language && version <= editions[i].version)
            return editions[i].title;
    for (size_t i = 0; i < DWKI_COUNT(languages); i++)
        if (languages[i].language == language)
            return languages[i].title;
    const char *name = dwk_constant_name(DWK_FAMILY_LNAME, language);
    return name ? name + sizeof "DW_LNAME_" - 1 : "Unknown";
}
