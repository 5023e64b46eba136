# A miniature of a compute back end such as llama.cpp's: the build compiles each shader once for each element type,
# and the code reaches the variants by generated names. It needs a release of spvmin, glslang and Vulkan's headers.
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=RELEASE && cmake --build build && build/backend
cmake_minimum_required(VERSION 3.21)
project(backend CXX)

find_package(spvmin 0.1 REQUIRED)
find_package(Vulkan REQUIRED)
find_program(GLSLANG glslangValidator REQUIRED)
set(MORE_SHADERS "" CACHE PATH "A folder of compiled shaders to embed as well")

set(suffixes f32 i32 u32)
set(types float int uint)
foreach(operation mini_add mini_matmul)
  foreach(suffix type IN ZIP_LISTS suffixes types)
    set(source "${CMAKE_CURRENT_SOURCE_DIR}/shaders/${operation}.comp")
    set(module "${operation}_${suffix}.spv")
    add_custom_command(OUTPUT ${module} DEPENDS "${source}" VERBATIM
      COMMAND "${GLSLANG}" --quiet -V -DELEMENT=${type} "${source}" -o ${module})
    list(APPEND modules ${module})
  endforeach()
endforeach()

spvmin_add_archive(TARGET shaders SHADERS ${modules} ${MORE_SHADERS} SHRINK EMBED)

add_executable(backend backend.cpp load_shader.cpp)
target_compile_features(backend PRIVATE cxx_std_17)
target_link_libraries(backend PRIVATE shaders spvmin::spvpack Vulkan::Vulkan)
