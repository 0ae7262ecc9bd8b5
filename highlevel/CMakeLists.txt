dwarfkit_objects(inspect FOLDERS src/inspect LAYERS lowlevel highlevel)
dwarfkit_library(inspect OBJECTS inspect USES lowlevel)
if(DWARFKIT_LOWLEVEL_ONLY)
  return()
endif()

# sections and query know nothing of object, so that backtrace can hold them without libelf.
dwarfkit_objects(query FOLDERS src/sections src/query LAYERS lowlevel highlevel)
dwarfkit_objects(jobs FOLDERS src/open src/dump src/diff src/verify src/builder
  LAYERS lowlevel object highlevel)
dwarfkit_objects(runner FOLDERS src/runner LAYERS lowlevel object highlevel)
dwarfkit_library(highlevel OBJECTS query jobs runner common USES inspect object LINKS Threads::Threads)

# Debian has no Zydis for big-endian hosts, so there verify_code is built only on request.
if(DWARFKIT_VERIFY_CODE OR
   ((DWARFKIT_TOOLS OR DWARFKIT_TESTS) AND NOT CMAKE_C_BYTE_ORDER STREQUAL "BIG_ENDIAN"))
  dwarfkit_objects(verify_code FOLDERS src/code src/verify_code LAYERS lowlevel object highlevel)
  dwarfkit_library(verify_code OBJECTS verify_code runner common USES highlevel
    LINKS Zydis Threads::Threads)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND
   CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64|riscv64")
  set(links PkgConfig::dwarfkit_inflate_deps Threads::Threads)
  dwarfkit_objects(backtrace FOLDERS src/backtrace LAYERS lowlevel highlevel LINKS ${links})
  # A capture unwinds its own frame, and GCC 12 for RISC-V writes no tables unless it is asked.
  target_compile_options(dwarfkit_backtrace_objects PRIVATE -fasynchronous-unwind-tables)
  dwarfkit_library(backtrace OBJECTS backtrace query common USES inspect LINKS ${links})
  if(DWARFKIT_SHARED)
    # Its copy of sections and query is private, so a program can link highlevel beside it.
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/src/backtrace/exports.map)
    # A handler must not enter the loader to bind a symbol, nor outlive the library's code.
    target_link_options(dwarfkit_backtrace_shared PRIVATE LINKER:--version-script=${exports}
                        LINKER:-z,now LINKER:-z,nodelete)
    set_target_properties(dwarfkit_backtrace_shared PROPERTIES LINK_DEPENDS ${exports})
  endif()
endif()
