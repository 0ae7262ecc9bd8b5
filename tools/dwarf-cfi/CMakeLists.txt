dwarfkit_tool(dwarf-cfi iberty jansson $<TARGET_NAME_IF_EXISTS:dwarfkit::verify_code>)
if(NOT TARGET dwarfkit::verify_code)
  target_compile_definitions(dwarf-cfi PRIVATE WITHOUT_VERIFY_CODE)
endif()
