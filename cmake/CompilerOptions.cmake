# The language, warnings and sanitizers of everything that this project compiles.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                      -Wvla -fno-semantic-interposition)
  if(DWARFKIT_WERROR)
    add_compile_options(-Werror)
  endif()
endif()

# GCC clears a struct of 100 bytes with `rep stos`, which takes longer than reading a record into it.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$"
   AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  add_compile_options(-mstringop-strategy=libcall)
endif()

# Intel's Skylake family keeps no decoded copy of code that has a branch across a 32-byte boundary.
# Loops over DIEs and opcodes are full of branches, and lose up to a sixth of their speed to that.
include(CheckCCompilerFlag)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(aligned_branches -Wa,-mbranches-within-32B-boundaries)
else()
  set(aligned_branches -mbranches-within-32B-boundaries)
endif()
check_c_compiler_flag(${aligned_branches} DWARFKIT_ALIGNS_BRANCHES)
if(DWARFKIT_ALIGNS_BRANCHES AND NOT DWARFKIT_SANITIZE)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:${aligned_branches}>)
endif()

if(DWARFKIT_SANITIZE)
  add_compile_options(-fsanitize=${DWARFKIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DWARFKIT_SANITIZE})
endif()
