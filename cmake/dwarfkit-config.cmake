# find_package(dwarfkit COMPONENTS lowlevel inspect) looks for no other package.
include(${CMAKE_CURRENT_LIST_DIR}/dwarfkit-freestanding.cmake)

set(dwarfkit_hosted_components ${dwarfkit_FIND_COMPONENTS})
list(REMOVE_ITEM dwarfkit_hosted_components lowlevel inspect)
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/dwarfkit-hosted.cmake AND
   (dwarfkit_hosted_components OR NOT dwarfkit_FIND_COMPONENTS))
  include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/dwarfkit-hosted.cmake)
endif()

foreach(dwarfkit_component ${dwarfkit_FIND_COMPONENTS})
  if(TARGET dwarfkit::${dwarfkit_component})
    set(dwarfkit_${dwarfkit_component}_FOUND TRUE)
  elseif(dwarfkit_FIND_REQUIRED_${dwarfkit_component})
    set(dwarfkit_FOUND FALSE)
    set(dwarfkit_NOT_FOUND_MESSAGE "This dwarfkit has no library ${dwarfkit_component}.")
  endif()
endforeach()
