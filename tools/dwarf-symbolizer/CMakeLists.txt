dwarfkit_tool(dwarf-symbolizer iberty jansson)

# Sanitizers run a symbolizer only if it has one of these names. The links are kept off the PATH.
if(DWARFKIT_INSTALL)
  set(folder ${CMAKE_INSTALL_LIBEXECDIR}/dwarfkit)
  file(RELATIVE_PATH to_commands ${CMAKE_INSTALL_FULL_LIBEXECDIR}/dwarfkit ${CMAKE_INSTALL_FULL_BINDIR})
  set(names llvm-symbolizer llvm-addr2line addr2line)
  set(targets dwarf-symbolizer dwarf-addr2line dwarf-addr2line)
  foreach(name target IN ZIP_LISTS names targets)
    file(CREATE_LINK ${to_commands}/${target} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
  endforeach()
endif()
