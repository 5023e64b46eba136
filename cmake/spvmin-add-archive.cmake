# spvmin_add_archive(TARGET name SHADERS file-or-folder... [EMBED] [SHRINK] [OUTPUT file] [SYMBOL identifier]
#                    [BLOCK_SIZE bytes] [MAX_SIZE size] [PATTERN glob] [OPTIONS flag...]
#                    [DEPENDS target-or-file...])
#
# Packs shaders at build time. docs/reference/build-systems.md describes the arguments.
function(spvmin_add_archive)
  cmake_parse_arguments(PARSE_ARGV 0 arg "EMBED;SHRINK" "TARGET;OUTPUT;SYMBOL;BLOCK_SIZE;MAX_SIZE;PATTERN"
    "SHADERS;OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "spvmin_add_archive: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_TARGET OR NOT DEFINED arg_SHADERS)
    message(FATAL_ERROR "spvmin_add_archive: TARGET and SHADERS each need a value")
  elseif(NOT TARGET spvmin::program)
    message(FATAL_ERROR "spvmin_add_archive: found no spvmin that runs on this machine. Call find_package(spvmin) "
      "in this directory or above it, and put the host's spvmin on the PATH or name it in SPVMIN_PROGRAM.")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${arg_TARGET}.spvmin")
  set(entries "${folder}/${arg_TARGET}_entries.h")
  set(packed_entries "${folder}/entries.txt")
  if(DEFINED arg_OUTPUT)
    cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" OUTPUT_VARIABLE archive)
  elseif(arg_EMBED)
    set(archive "${folder}/${arg_TARGET}.h")
  else()
    set(archive "${CMAKE_CURRENT_BINARY_DIR}/${arg_TARGET}.spvpack")
  endif()
  cmake_path(GET archive PARENT_PATH archive_folder)
  if(NOT DEFINED arg_SYMBOL)
    string(MAKE_C_IDENTIFIER "${arg_TARGET}" arg_SYMBOL)
  endif()
  if(NOT DEFINED arg_PATTERN)
    set(arg_PATTERN "*.spv")
  endif()

  set(flags --quiet --if-changed "--symbol=${arg_SYMBOL}" "--include=${arg_PATTERN}" ${arg_OPTIONS})
  if(arg_EMBED)
    list(APPEND flags --emit=c-header)
  endif()
  if(arg_SHRINK)
    list(APPEND flags --shrink)
  endif()
  if(DEFINED arg_BLOCK_SIZE)
    list(APPEND flags "--block-size=${arg_BLOCK_SIZE}")
  endif()
  if(DEFINED arg_MAX_SIZE)
    list(APPEND flags "--max-size=${arg_MAX_SIZE}")
  endif()

  # Thousands of shaders do not fit on a command line. The lists are rewritten only when they change, and the archive
  # depends on them, so a shader that is dropped or a flag that is changed rebuilds it with any generator.
  _spvmin_find_shaders(inputs files "${arg_PATTERN}" ${arg_SHADERS})
  string(JOIN "\n" arguments ${flags} ${inputs})
  string(JOIN "\n" file_list ${files})
  file(GENERATE OUTPUT "${folder}/arguments.txt" CONTENT "${arguments}\n")
  file(GENERATE OUTPUT "${folder}/files.txt" CONTENT "${file_list}\n")

  # Only Ninja remembers that a command left its output alone. The others would run it on every build.
  set(touch "")
  if(NOT CMAKE_GENERATOR MATCHES "Ninja")
    set(touch COMMAND "${CMAKE_COMMAND}" -E touch "${archive}" "${packed_entries}")
  endif()
  add_custom_command(
    OUTPUT "${archive}" "${packed_entries}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${archive_folder}"
    COMMAND "$<TARGET_FILE:spvmin::program>" pack "@${folder}/arguments.txt" -o "${archive}"
      --entries-header "${packed_entries}"
    ${touch}
    DEPENDS ${files} ${arg_DEPENDS} "${folder}/arguments.txt" "${folder}/files.txt" "$<TARGET_FILE:spvmin::program>"
    COMMENT "Packing ${arg_TARGET}"
    VERBATIM)
  # The header has a rule of its own. Make has none for a byproduct, and touches a second output whenever the first
  # changes, which would compile all that includes it.
  add_custom_command(
    OUTPUT "${entries}"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${packed_entries}" "${entries}"
    DEPENDS "${packed_entries}"
    COMMENT ""
    VERBATIM)
  add_custom_target(${arg_TARGET}_pack ALL DEPENDS "${archive}" "${entries}")

  add_library(${arg_TARGET} INTERFACE)
  add_dependencies(${arg_TARGET} ${arg_TARGET}_pack)
  set_target_properties(${arg_TARGET} PROPERTIES SPVMIN_ARCHIVE "${archive}")
  target_include_directories(${arg_TARGET} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  if(arg_EMBED)
    target_include_directories(${arg_TARGET} INTERFACE "$<BUILD_INTERFACE:${archive_folder}>")
  endif()
endfunction()

# Sets `inputs_variable` to the absolute paths of the shaders and folders that follow, and `files_variable` to the
# same with each folder replaced by its files.
function(_spvmin_find_shaders inputs_variable files_variable pattern)
  set(inputs "")
  set(files "")
  foreach(input IN LISTS ARGN)
    # As in add_custom_command, a relative path names a source if there is one, and otherwise something generated.
    if(NOT IS_ABSOLUTE "${input}" AND NOT input MATCHES "^\\$<")
      if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${input}")
        cmake_path(ABSOLUTE_PATH input NORMALIZE)
      else()
        cmake_path(ABSOLUTE_PATH input NORMALIZE BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
      endif()
    endif()
    list(APPEND inputs "${input}")
    if(IS_DIRECTORY "${input}")
      string(REGEX REPLACE "([][*?])" "[\\1]" literal "${input}")
      file(GLOB_RECURSE found FOLLOW_SYMLINKS CONFIGURE_DEPENDS "${literal}/${pattern}")
      list(APPEND files ${found})
    else()
      list(APPEND files "${input}")
    endif()
  endforeach()
  set(${inputs_variable} "${inputs}" PARENT_SCOPE)
  set(${files_variable} "${files}" PARENT_SCOPE)
endfunction()
