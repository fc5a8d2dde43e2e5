# The C++ host. Only the application links to libpython, so a Python without one can build this.
file(GLOB host_sources CONFIGURE_DEPENDS src/host/*.cc)
add_library(seamjit_host SHARED ${host_sources})
target_include_directories(seamjit_host PUBLIC include)
target_link_libraries(seamjit_host
  PUBLIC eigen_headers
  PRIVATE seamjit Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(seamjit_host PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(seamjit_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
install(TARGETS seamjit_host LIBRARY DESTINATION seamjit)

if(SEAMJIT_TESTS)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module Development.Embed)
  file(GLOB host_test_sources CONFIGURE_DEPENDS tests/host/*.cc)
  add_executable(seamjit_host_tests ${host_test_sources})
  target_include_directories(seamjit_host_tests SYSTEM PRIVATE "${DOCTEST_INCLUDE_DIR}")
  target_compile_definitions(seamjit_host_tests
    PRIVATE SEAMJIT_PYTHON_EXECUTABLE="${Python_EXECUTABLE}" SEAMJIT_SITE_PACKAGES="${Python_SITEARCH}")
  target_compile_options(seamjit_host_tests PRIVATE -O0)
  target_link_libraries(seamjit_host_tests PRIVATE seamjit_host pybind11_headers
    -Wl,--push-state,--no-as-needed Python::Python -Wl,--pop-state)
  set_target_properties(seamjit_host_tests PROPERTIES BUILD_WITH_INSTALL_RPATH OFF)
  add_dependencies(seamjit_host_tests _core)
endif()

# Never built. It gives clang-tidy the compile commands of programs that have their own CMake project.
if(SEAMJIT_TESTS)
  file(GLOB application_sources CONFIGURE_DEPENDS examples/*/*.cc benchmarks/*/*.cc)
  add_library(seamjit_applications OBJECT EXCLUDE_FROM_ALL ${application_sources})
  target_compile_definitions(seamjit_applications PRIVATE CONTROL_LAW="control.py")
  target_link_libraries(seamjit_applications PRIVATE seamjit_host Python::Python pybind11_headers)
endif()
