add_library(dwarfkit_exercises STATIC jobs.c outcome.c queries.c samples.c values.c)
target_link_libraries(dwarfkit_exercises PUBLIC dwarfkit::verify_code)

add_executable(test_allocation_failures test_allocation_failures.c)
target_link_libraries(test_allocation_failures PRIVATE dwarfkit_exercises dwarfkit_test_support)
dwarfkit_test(test_allocation_failures test_allocation_failures)

# The targets reach into the tools, and into the private ELF reader of backtrace.
if(NOT DWARFKIT_TOOLS OR NOT TARGET dwarfkit::backtrace)
  return()
endif()
dwarfkit_sources(tool_sources ${PROJECT_SOURCE_DIR}/tools/dwarf-cfi
                 ${PROJECT_SOURCE_DIR}/tools/dwarf-stack)
list(FILTER tool_sources EXCLUDE REGEX "/main\\.c$")
foreach(part dwarf-addr2line/query dwarf-addr2line/symbol_names dwarf-verify/baseline dwarf-verify/result)
  list(APPEND tool_sources ${PROJECT_SOURCE_DIR}/tools/${part}.c)
endforeach()
add_library(dwarfkit_fuzz_targets STATIC arm.c bytecode.c commands.c companions.c containers.c
            crash_reader.c files.c shortcuts.c targets.c writers.c ${tool_sources})
target_include_directories(dwarfkit_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/highlevel/src
                           ${PROJECT_SOURCE_DIR}/common/include)
target_link_libraries(dwarfkit_fuzz_targets PUBLIC dwarfkit_exercises dwarfkit_tool_common
                      dwarfkit::backtrace_static iberty jansson m)

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE dwarfkit_fuzz_targets dwarfkit_test_support)
dwarfkit_test(test_fuzz_targets ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_fuzz_targets.py)

add_library(dwarfkit_fuzz_entry OBJECT libfuzzer.c)
target_link_libraries(dwarfkit_fuzz_entry PUBLIC dwarfkit_fuzz_targets)
if(DWARFKIT_SANITIZE MATCHES "fuzzer")
  add_executable(dwarf-fuzz $<TARGET_OBJECTS:dwarfkit_fuzz_entry>)
  target_link_libraries(dwarf-fuzz PRIVATE dwarfkit_fuzz_targets -fsanitize=fuzzer)
endif()

# These take longest, so they start first.
set_tests_properties(test_allocation_failures test_fuzz_targets PROPERTIES COST 100)
