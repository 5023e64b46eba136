# cmake -S . -B build -DCMAKE_PREFIX_PATH=<the unpacked release>
cmake_minimum_required(VERSION 3.21)
project(shader_cache C)
find_package(spvmin REQUIRED)

add_executable(shader_cache shader_cache.c)
target_link_libraries(shader_cache PRIVATE spvmin::shared)
if(WIN32)
  add_custom_command(TARGET shader_cache POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:spvmin::shared>" "$<TARGET_FILE_DIR:shader_cache>")
endif()
