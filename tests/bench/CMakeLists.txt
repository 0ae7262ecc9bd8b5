add_executable(dwarf-bench dwarf-bench.c)
target_link_libraries(dwarf-bench PRIVATE dwarfkit::highlevel)
add_executable(bench-writer bench-writer.c)
target_link_libraries(bench-writer PRIVATE dwarfkit::highlevel)

# The peers are not ours to check for leaks.
add_link_options(-fno-sanitize=all)
add_compile_options(-fno-sanitize=all)
add_executable(bench-libdw peers/libdw.c)
target_link_libraries(bench-libdw PRIVATE dw elf)
add_executable(bench-libdwarf peers/libdwarf.c)
target_link_libraries(bench-libdwarf PRIVATE dwarf)

if(DWARFKIT_BENCH)
  add_executable(bench-backtrace peers/backtrace.c)
  target_link_libraries(bench-backtrace PRIVATE dwarfkit::backtrace unwind)

  enable_language(CXX)
  execute_process(COMMAND llvm-config-22 --prefix OUTPUT_VARIABLE llvm
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  add_executable(bench-llvm peers/llvm.cc)
  set_target_properties(bench-llvm PROPERTIES CXX_STANDARD 17 COMPILE_OPTIONS "")
  target_include_directories(bench-llvm SYSTEM PRIVATE ${llvm}/include)
  target_link_libraries(bench-llvm PRIVATE ${llvm}/lib/libLLVM.so)
endif()
