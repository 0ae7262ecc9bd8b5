pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
dwarfkit_tool(dwarf-dump iberty PkgConfig::jansson)
