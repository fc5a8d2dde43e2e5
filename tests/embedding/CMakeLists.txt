# An application with other vector flags than the library's, and the system's Eigen if it has one.
cmake_minimum_required(VERSION 3.21)
project(tour LANGUAGES CXX)

find_package(seamjit REQUIRED)
find_package(Eigen3 QUIET NO_MODULE)
add_executable(tour tour.cc)
target_compile_options(tour PRIVATE -march=native -Wall -Wextra -Werror)
target_link_libraries(tour PRIVATE seamjit::host)
