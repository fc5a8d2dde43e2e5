# Instruments every target, for scripts/test-sanitizers. Included before any target is made.
add_compile_options(-fsanitize=${SEAMJIT_SANITIZE} -fno-omit-frame-pointer -g1
  # The first looks for a signature in front of a function, which our machine code lacks.
  $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function> -fno-sanitize=vptr)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${SEAMJIT_SANITIZE})

add_library(sanitizer_options OBJECT tests/sanitizers/options.cc)
link_libraries($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:sanitizer_options>>)

# A sanitizer must be in a process from its start, and must find the C++ library there.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module Development.Embed)
add_executable(sanitized_python tests/sanitizers/python.cc)
set_target_properties(sanitized_python PROPERTIES BUILD_WITH_INSTALL_RPATH OFF ENABLE_EXPORTS ON)
target_link_options(sanitized_python PRIVATE LINKER:--no-as-needed)
target_link_libraries(sanitized_python PRIVATE Python::Python)
