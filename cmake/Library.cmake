# Sets `result` to the C files in and below the given folders.
function(dwarfkit_sources result)
  list(TRANSFORM ARGN APPEND "/*.c")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Compiles the C files of some folders once, for the static and the shared libraries that hold them.
function(dwarfkit_objects name)
  cmake_parse_arguments(arg "" "" "FOLDERS;LAYERS;LINKS" ${ARGN})
  dwarfkit_sources(sources ${arg_FOLDERS})
  add_library(dwarfkit_${name}_objects OBJECT ${sources})
  list(TRANSFORM arg_LAYERS REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/include")
  target_include_directories(dwarfkit_${name}_objects PRIVATE
    ${arg_LAYERS} ${PROJECT_SOURCE_DIR}/common/include src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(dwarfkit_${name}_objects PRIVATE ${arg_LINKS})
endfunction()

function(dwarfkit_pkg_config name file_name uses links)
  list(TRANSFORM uses PREPEND dwarfkit-)
  list(JOIN uses " " pc_requires)
  foreach(link ${links})
    if(link MATCHES "^PkgConfig::(.+)")
      list(JOIN ${CMAKE_MATCH_1}_modules " " modules)
      string(APPEND pc_requires_private " ${modules}")
    elseif(link STREQUAL "Threads::Threads")
      string(APPEND pc_libs_private " -pthread")
    else()
      string(APPEND pc_libs_private " -l${link}")
    endif()
  endforeach()
  file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/dwarfkit.pc.in ${file_name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file_name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Makes dwarfkit::NAME_static, dwarfkit::NAME_shared, and dwarfkit::NAME, which is the shared one
# under BUILD_SHARED_LIBS. USES names dwarfkit's libraries, and LINKS other targets.
function(dwarfkit_library name)
  cmake_parse_arguments(arg "" "" "OBJECTS;USES;LINKS" ${ARGN})
  list(TRANSFORM arg_OBJECTS REPLACE ".+" "$<TARGET_OBJECTS:dwarfkit_\\0_objects>")
  string(REPLACE "_" "-" file_name dwarfkit-${name})
  set(kinds static)
  set(default static)
  if(DWARFKIT_SHARED)
    list(APPEND kinds shared)
    if(BUILD_SHARED_LIBS)
      set(default shared)
    endif()
  endif()

  foreach(kind ${kinds})
    set(target dwarfkit_${name}_${kind})
    string(TOUPPER ${kind} type)
    add_library(${target} ${type} ${arg_OBJECTS})
    add_library(dwarfkit::${name}_${kind} ALIAS ${target})
    list(TRANSFORM arg_USES REPLACE ".+" "dwarfkit_\\0_${kind}" OUTPUT_VARIABLE uses)
    target_link_libraries(${target} PUBLIC ${uses} PRIVATE ${arg_LINKS})
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    set_target_properties(${target} PROPERTIES
      OUTPUT_NAME ${file_name} EXPORT_NAME ${name}_${kind} INSTALL_RPATH "$ORIGIN"
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  endforeach()

  add_library(dwarfkit_${name} INTERFACE)
  add_library(dwarfkit::${name} ALIAS dwarfkit_${name})
  target_link_libraries(dwarfkit_${name} INTERFACE dwarfkit_${name}_${default})
  set_target_properties(dwarfkit_${name} PROPERTIES EXPORT_NAME ${name})

  if(DWARFKIT_INSTALL)
    list(TRANSFORM kinds PREPEND dwarfkit_${name}_ OUTPUT_VARIABLE targets)
    if(name MATCHES "lowlevel|inspect")
      install(TARGETS dwarfkit_${name} ${targets} EXPORT dwarfkit-freestanding)
    else()
      install(TARGETS dwarfkit_${name} ${targets} EXPORT dwarfkit-hosted)
    endif()
    dwarfkit_pkg_config(${name} ${file_name} "${arg_USES}" "${arg_LINKS}")
  endif()
endfunction()
