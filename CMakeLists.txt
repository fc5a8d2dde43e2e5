cmake_minimum_required(VERSION 3.20...4.0)
project(seamjit LANGUAGES CXX)

option(SEAMJIT_TESTS "Build the C++ tests, which need doctest" OFF)
set(SEAMJIT_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")


set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/seamjit")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)
include(cmake/batches.cmake)
include(cmake/python_headers.cmake)
find_python_headers(pybind11_headers pybind11 include)
find_python_headers(numpy_headers numpy _core/include)
find_python_headers(eigen_headers eigency eigen)

# Contraction into FMA would round differently from CPython.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-semantic-interposition)
include_directories(src include)
if(SEAMJIT_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

file(GLOB_RECURSE ir_sources CONFIGURE_DEPENDS src/ir/*.cc)
add_library(seamjit_ir OBJECT ${ir_sources})
compile_by_folder(seamjit_ir)

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS src/interp/*.cc src/exec/*.cc)
list(FILTER runtime_sources EXCLUDE REGEX "/src/exec/kernels/eigen/")
add_library(seamjit SHARED ${runtime_sources})
target_link_libraries(seamjit
  PUBLIC Python::Module pybind11_headers numpy_headers
  PRIVATE seamjit_ir eigen_headers Threads::Threads ${CMAKE_DL_LIBS})
# The module shares the library's NumPy API table and calls functions that take pybind11's types.
# Both are hidden by default, and GCC hides every function whose signature names a hidden type.
target_compile_definitions(seamjit PUBLIC NPY_API_SYMBOL_ATTRIBUTE= PYBIND11_NAMESPACE=pybind11)
target_compile_options(seamjit PUBLIC $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" package_version "${version_line}")
target_compile_definitions(seamjit PRIVATE SEAMJIT_VERSION="${package_version}")
target_link_options(seamjit PRIVATE LINKER:-Bsymbolic-functions)
# See src/exec/thread_exit.cc.
target_link_options(seamjit PRIVATE LINKER:--wrap=__gxx_personality_v0)
compile_by_folder(seamjit)
target_precompile_headers(seamjit PRIVATE src/interp/python.h)
set_source_files_properties(src/interp/python.cc src/exec/threads.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
install(TARGETS seamjit LIBRARY DESTINATION seamjit)

file(GLOB module_sources CONFIGURE_DEPENDS python/*.cc)
if(module_sources)
  Python_add_library(_core MODULE WITH_SOABI ${module_sources})
  target_link_libraries(_core PRIVATE seamjit)
  install(TARGETS _core LIBRARY DESTINATION seamjit)
endif()

include(cmake/eigen_kernels.cmake)

# A plain CMake build is importable as it stands, with PYTHONPATH set to the build folder. The host's
# tests import the package from there too.
if(NOT SKBUILD OR SEAMJIT_TESTS)
  file(MAKE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  file(GLOB package_files CONFIGURE_DEPENDS python/seamjit/*)
  list(FILTER package_files EXCLUDE REGEX "/__pycache__$")
  foreach(file IN LISTS package_files)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK "${file}" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name}" SYMBOLIC)
  endforeach()
endif()

if(SEAMJIT_TESTS)
  find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/*.cc)
  add_executable(seamjit_tests ${test_sources})
  target_include_directories(seamjit_tests SYSTEM PRIVATE "${DOCTEST_INCLUDE_DIR}")
  target_compile_definitions(seamjit_tests
    PRIVATE SEAMJIT_GOLDEN_DIR="${PROJECT_SOURCE_DIR}/tests/ir")
  target_compile_options(seamjit_tests PRIVATE -O0)  # They take longer to optimise than to run.
  target_link_libraries(seamjit_tests PRIVATE seamjit_ir)
endif()

include(cmake/host.cmake)
include(cmake/package.cmake)
