# Eigen is built once for each instruction set, and one build is chosen at run time. Each is its own
# library with hidden symbols, or the linker could give every CPU the widest copy of an inline.
file(GLOB eigen_sources CONFIGURE_DEPENDS src/exec/kernels/eigen/*.cc)

# They do not depend on Python, so builds for several Pythons can share them.
set(SEAMJIT_KERNELS_FROM "" CACHE PATH "The package folder of a build to take the Eigen kernels from")
if(SEAMJIT_KERNELS_FROM)
  file(GLOB built_kernels "${SEAMJIT_KERNELS_FROM}/libseamjit_eigen_*.so")
  install(PROGRAMS ${built_kernels} DESTINATION seamjit)
  return()
endif()

function(add_eigen_kernels instruction_set)
  set(target seamjit_eigen_${instruction_set})
  add_library(${target} MODULE ${eigen_sources})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON)
  # GCC 12 warns falsely inside its own AVX-512 intrinsics, and of packets as template arguments.
  target_compile_options(${target} PRIVATE ${ARGN} $<$<NOT:$<CONFIG:Sanitized>>:-O2>
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized -Wno-ignored-attributes>)
  target_compile_definitions(${target} PRIVATE EIGEN_NO_DEBUG EIGEN_DONT_PARALLELIZE)
  target_link_libraries(${target} PRIVATE eigen_headers)
  install(TARGETS ${target} LIBRARY DESTINATION seamjit)
endfunction()

add_eigen_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  add_eigen_kernels(avx2 -mavx2 -mfma)
  add_eigen_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
