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

if(DWARFKIT_SANITIZE)
  add_compile_options(-fsanitize=${DWARFKIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DWARFKIT_SANITIZE})
endif()
