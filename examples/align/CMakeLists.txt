cmake_minimum_required(VERSION 3.16)
project(align LANGUAGES CXX)

find_package(warpix 0.1 REQUIRED)
add_executable(align align.cpp)
target_link_libraries(align PRIVATE warpix::warpix)
