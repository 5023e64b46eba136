# Each way to give spvmin_add_archive its shaders. release_test_cmake.py adds the modules, then edits them.
cmake_minimum_required(VERSION 3.21)
project(archive C)
find_package(spvmin 0.1 REQUIRED)

add_custom_command(OUTPUT generated.spv DEPENDS seed.spv VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/seed.spv" generated.spv)
add_subdirectory(elsewhere)

spvmin_add_archive(TARGET embedded EMBED SYMBOL all BLOCK_SIZE 65536
  SHADERS "plain one.spv" folder generated.spv "${CMAKE_CURRENT_BINARY_DIR}/elsewhere/remote.spv"
  DEPENDS remote)
spvmin_add_archive(TARGET loose SHADERS folder OUTPUT "data files/loose.spvpack" SHRINK MAX_SIZE "1.5 MiB"
  OPTIONS ${LOOSE_OPTIONS})

add_executable(extract extract.c constants.c)
target_link_libraries(extract PRIVATE embedded spvmin::spvpack)
