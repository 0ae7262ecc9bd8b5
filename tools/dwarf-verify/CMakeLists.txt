pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
dwarfkit_tool(dwarf-verify dwarfkit::verify_code PkgConfig::jansson)
