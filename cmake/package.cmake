# What an application needs to build against the host: the headers, Eigen's too, and a CMake package.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
if(SKBUILD)
  set(python_folder ../../../../bin)  # From <environment>/lib/python3.x/site-packages/seamjit.
else()
  cmake_path(GET Python_EXECUTABLE PARENT_PATH python_folder)
endif()
configure_file(cmake/package/seamjitConfig.cmake.in "${package_dir}/cmake/seamjitConfig.cmake" @ONLY)
configure_file(cmake/package/find_libpython.py "${package_dir}/cmake/" COPYONLY)
write_basic_package_version_file("${package_dir}/cmake/seamjitConfigVersion.cmake"
  VERSION ${package_version} COMPATIBILITY SameMinorVersion)

get_target_property(eigen_dir eigen_headers INTERFACE_INCLUDE_DIRECTORIES)
install(DIRECTORY "${package_dir}/cmake" include DESTINATION seamjit)
install(DIRECTORY "${eigen_dir}/" DESTINATION seamjit/eigen)  # Its licences are in the same folder.

# The build folder serves as the package too.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${package_dir}/include" SYMBOLIC)
file(CREATE_LINK "${eigen_dir}" "${package_dir}/eigen" SYMBOLIC)
