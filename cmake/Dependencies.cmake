# What the libraries above lowlevel link. The installed package reads this file too.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(dwarfkit_object_deps_modules libelf)
set(dwarfkit_inflate_deps_modules libdeflate libzstd liblzma)
foreach(dwarfkit_group dwarfkit_object_deps dwarfkit_inflate_deps)
  pkg_check_modules(${dwarfkit_group} REQUIRED IMPORTED_TARGET GLOBAL ${${dwarfkit_group}_modules})
endforeach()
