cmake_minimum_required(VERSION 3.20...4.0)
project(host_benchmark LANGUAGES CXX)

set(CMAKE_BUILD_TYPE Release)
find_package(seamjit REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
include(../../cmake/python_headers.cmake)
find_python_headers(pybind11_headers pybind11 include)

add_executable(host_benchmark embedding.cc)
# The script rounds each step, so C++ must too for the results to be compared.
target_compile_options(host_benchmark PRIVATE -march=native -ffp-contract=off)
target_link_libraries(host_benchmark PRIVATE seamjit::host pybind11_headers Python::Python)
