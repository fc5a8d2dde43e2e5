# cmake -B build -Dseamjit_DIR="$(python -m seamjit --cmake-dir)"
# cmake --build build
# build/host_example
cmake_minimum_required(VERSION 3.21)
project(host_example LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(seamjit REQUIRED)
add_executable(host_example main.cc)
target_link_libraries(host_example PRIVATE seamjit::host)
target_compile_definitions(host_example PRIVATE CONTROL_LAW="${PROJECT_SOURCE_DIR}/control.py")
