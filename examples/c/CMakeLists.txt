# Packs shaders at build time, and loads one at run time.
#   cargo build --release && cmake -S examples/c -B build && cmake --build build && build/load_shader
cmake_minimum_required(VERSION 3.18)
project(load_shader C)

get_filename_component(SPVMIN_ROOT "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)
find_program(SPVMIN spvmin HINTS "${SPVMIN_ROOT}/target/release" REQUIRED)
find_library(SPVMIN_LIBRARY NAMES libspvmin.a spvmin HINTS "${SPVMIN_ROOT}/target/release" REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE SHADERS CONFIGURE_DEPENDS "${SPVMIN_ROOT}/corpus/modules/*.spv")
add_custom_command(
  OUTPUT shaders.h
  COMMAND "${SPVMIN}" pack "${SPVMIN_ROOT}/corpus/modules" --shrink --emit c-header -o shaders.h
  DEPENDS ${SHADERS}
  VERBATIM)

add_executable(load_shader load_shader.c shaders.h)
target_include_directories(load_shader PRIVATE "${SPVMIN_ROOT}/include" "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(load_shader PRIVATE "${SPVMIN_LIBRARY}" Threads::Threads ${CMAKE_DL_LIBS}
  "$<IF:$<PLATFORM_ID:Windows>,ntdll;userenv;ws2_32,m>")
