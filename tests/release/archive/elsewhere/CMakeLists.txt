# A shader that another directory generates. Finding the package again must do no harm.
find_package(spvmin REQUIRED)
add_custom_command(OUTPUT remote.spv DEPENDS ../seed.spv VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_SOURCE_DIR}/seed.spv" remote.spv)
add_custom_target(remote DEPENDS remote.spv)
