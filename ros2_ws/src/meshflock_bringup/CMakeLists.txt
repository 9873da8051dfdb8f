cmake_minimum_required(VERSION 3.20)
project(meshflock_bringup NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME})
# These exist once, at the top of the checkout.
get_filename_component(checkout ${PROJECT_SOURCE_DIR} REALPATH)
get_filename_component(checkout ${checkout}/../../.. ABSOLUTE)
install(DIRECTORY ${checkout}/launch ${checkout}/config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
