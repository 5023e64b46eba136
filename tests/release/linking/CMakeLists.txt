# One program for each library of the release.
cmake_minimum_required(VERSION 3.21)
project(linking C)
find_package(spvmin REQUIRED)

foreach(kind shared static)
  if(TARGET spvmin::${kind})
    add_executable(${kind}_host host.c)
    target_link_libraries(${kind}_host PRIVATE spvmin::${kind} spvmin::spvz)
  endif()
endforeach()
if(WIN32)
  add_custom_command(TARGET shared_host POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:spvmin::shared>" "$<TARGET_FILE_DIR:shared_host>")
endif()
