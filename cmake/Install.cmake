# The headers, the manual and the CMake package. Each library adds its own targets and pkg-config file.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dwarfkit)

install(DIRECTORY lowlevel/include/ TYPE INCLUDE)
install(EXPORT dwarfkit-freestanding NAMESPACE dwarfkit:: DESTINATION ${package_folder})
if(DWARFKIT_LOWLEVEL_ONLY)
  install(DIRECTORY highlevel/include/ TYPE INCLUDE
          FILES_MATCHING REGEX "/((expr|cfi)_(print|verify)|formula|severity)\\.h$")
else()
  install(DIRECTORY object/include/ highlevel/include/ TYPE INCLUDE)
  install(EXPORT dwarfkit-hosted NAMESPACE dwarfkit:: DESTINATION ${package_folder})
  install(FILES cmake/Dependencies.cmake DESTINATION ${package_folder})
endif()
if(TARGET dwarf-dump)
  install(DIRECTORY docs/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC PATTERN man EXCLUDE)

write_basic_package_version_file(dwarfkit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/dwarfkit-config.cmake ${PROJECT_BINARY_DIR}/dwarfkit-config-version.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
