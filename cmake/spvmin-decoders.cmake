# The decoders in C. The project's own compiler builds them, if a target links them, so they suit any platform.

function(_spvmin_add_source_library name include)
  add_library(spvmin_${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  add_library(spvmin::${name} ALIAS spvmin_${name})
  target_include_directories(spvmin_${name} SYSTEM PUBLIC "${include}")
  set_target_properties(spvmin_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF C_STANDARD 99)
  if(NOT CMAKE_C_COMPILER_LOADED)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

function(_spvmin_add_bundled_zstd folder)
  set(sources
    common/debug.c common/entropy_common.c common/error_private.c common/fse_decompress.c common/xxhash.c
    common/zstd_common.c decompress/huf_decompress.c decompress/zstd_ddict.c decompress/zstd_decompress.c
    decompress/zstd_decompress_block.c)
  list(TRANSFORM sources PREPEND "${folder}/")
  _spvmin_add_source_library(zstd "${folder}" ${sources})
  target_compile_definitions(spvmin_zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_TRACE=0)
endfunction()

# Sets `variable` to 1 or 0, or to a generator expression for it, since a target may be defined later.
function(_spvmin_is_static variable library)
  if(library MATCHES "\\.dll\\.a$")
    set(is_static 0)
  elseif(library MATCHES "(\\.a|_static\\.lib)$")
    set(is_static 1)
  elseif(library MATCHES "^[A-Za-z0-9_.:+-]+$")
    set(type "$<$<TARGET_EXISTS:${library}>:$<TARGET_PROPERTY:${library},TYPE>>")
    set(is_static "$<STREQUAL:${type},STATIC_LIBRARY>")
  else()
    set(is_static 0)
  endif()
  set(${variable} "${is_static}" PARENT_SCOPE)
endfunction()

function(_spvmin_add_decoders folder)
  _spvmin_add_source_library(spvz "${folder}/c" "${folder}/c/spvz.c")
  _spvmin_add_source_library(spvpack "${folder}/c" "${folder}/c/spvpack.c")

  # The system's zstd comes before the bundled one, so that a program that also calls zstd holds one copy.
  if(NOT SPVMIN_ZSTD)
    find_path(SPVMIN_ZSTD_INCLUDE_DIR zstd.h)
    find_library(SPVMIN_ZSTD_LIBRARY NAMES zstd zstd_static)
    mark_as_advanced(SPVMIN_ZSTD_INCLUDE_DIR SPVMIN_ZSTD_LIBRARY)
    if(SPVMIN_ZSTD_INCLUDE_DIR AND SPVMIN_ZSTD_LIBRARY)
      target_include_directories(spvmin_spvpack SYSTEM PRIVATE "${SPVMIN_ZSTD_INCLUDE_DIR}")
      set(SPVMIN_ZSTD "${SPVMIN_ZSTD_LIBRARY}")
    else()
      set(SPVMIN_ZSTD bundled)
    endif()
  endif()
  if(SPVMIN_ZSTD STREQUAL "bundled")
    _spvmin_add_bundled_zstd("${folder}/zstd")
    set(SPVMIN_ZSTD spvmin::zstd)
  endif()
  target_link_libraries(spvmin_spvpack PRIVATE "${SPVMIN_ZSTD}")
  # Only a static zstd may be told to work in the caller's memory.
  _spvmin_is_static(is_static "${SPVMIN_ZSTD}")
  target_compile_definitions(spvmin_spvpack PRIVATE "$<${is_static}:ZSTD_STATIC_LINKING_ONLY>")
endfunction()
