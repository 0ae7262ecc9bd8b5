find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(check REQUIRED IMPORTED_TARGET check)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(DWARFKIT_FIXTURES ${PROJECT_BINARY_DIR}/fixtures
    CACHE PATH "Where tests keep the inputs that they compile")
set(environment DWARFKIT_BUILD=${PROJECT_BINARY_DIR} DWARFKIT_SOURCE=${PROJECT_SOURCE_DIR}
    DWARFKIT_FIXTURES=${DWARFKIT_FIXTURES} DWARFKIT_SANITIZE=${DWARFKIT_SANITIZE}
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support PYTHONDONTWRITEBYTECODE=1)

dwarfkit_sources(support_sources support)
add_library(dwarfkit_test_support STATIC ${support_sources})
target_include_directories(dwarfkit_test_support PUBLIC .)
target_link_libraries(dwarfkit_test_support PUBLIC dwarfkit::highlevel PkgConfig::check)

set(all_libraries $<TARGET_NAME_IF_EXISTS:dwarfkit::verify_code> dwarfkit::highlevel
    $<TARGET_NAME_IF_EXISTS:dwarfkit::backtrace> m)

function(dwarfkit_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

# Each test_*.c is a Check program, and each test_*.py a unittest module. Each drivers/*.c is a
# program that those modules run.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     unit/test_*.c cross/test_*.c drivers/*.c)
if(NOT TARGET dwarfkit::backtrace)
  list(REMOVE_ITEM programs unit/test_backtrace.c)
endif()
if(NOT TARGET dwarfkit::verify_code)
  list(REMOVE_ITEM programs unit/test_jit_code.c unit/test_decode_memo.c drivers/code_findings.c)
endif()
add_custom_target(unit_tests)
foreach(source ${programs})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE dwarfkit_test_support ${all_libraries})
  if(name MATCHES "libdwarf")
    target_link_libraries(${name} PRIVATE dwarf)
  endif()
  if(name MATCHES "^test_")
    dwarfkit_test(${name} ${name})
  endif()
  if(source MATCHES "^unit/")
    add_dependencies(unit_tests ${name})
    set_tests_properties(${name} PROPERTIES LABELS unit)
  endif()
endforeach()
if(TARGET test_decode_memo)
  # It tests private functions, which a shared library hides.
  target_include_directories(test_decode_memo PRIVATE ${PROJECT_SOURCE_DIR}/highlevel/src
                             ${PROJECT_SOURCE_DIR}/common/include)
  target_link_libraries(test_decode_memo PRIVATE dwarfkit::verify_code_static)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^i.86$")
  # It compares with the host's arithmetic, which the x87 unit would round twice.
  target_compile_options(test_eval_typed PRIVATE -msse2 -mfpmath=sse)
endif()

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.c)
foreach(source ${examples})
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${all_libraries})
endforeach()

file(GLOB_RECURSE modules CONFIGURE_DEPENDS tools/test_*.py cross/test_*.py project/test_*.py)
foreach(module ${modules})
  cmake_path(GET module STEM name)
  dwarfkit_test(${name} ${Python3_EXECUTABLE} ${module})
  # These look at the tree and at what is installed, and need a plain build with shared libraries.
  if(module MATCHES "/project/[^/]+$")
    set_tests_properties(${name} PROPERTIES LABELS project)
  endif()
endforeach()

if(TARGET dwarfkit::verify_code)
  add_subdirectory(fuzz)
endif()
