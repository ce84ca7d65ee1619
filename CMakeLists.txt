cmake_minimum_required(VERSION 3.18...4.0)
project(albl LANGUAGES CXX)

option(ALBL_WERROR "Treat compiler warnings as errors" OFF)
option(ALBL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Eigen's headers come from the build requirement cmeel-eigen.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "from importlib.metadata import distribution as d; print(d('cmeel-eigen').locate_file('cmeel.prefix').as_posix())"
  OUTPUT_VARIABLE eigen_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(Eigen3 3.4 CONFIG REQUIRED HINTS "${eigen_prefix}")

file(GLOB sources CONFIGURE_DEPENDS cpp/albl/*.cpp cpp/bindings/*.cpp)
# Compiled as one, the bindings take a third of the time.
file(GLOB bindings cpp/bindings/*.cpp)
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)

# The whole module is built once per instruction set. Within one binary, the linker would merge
# Eigen's templates across the flags, and an old CPU could land in AVX2 code.
function(add_variant variant)
  set(target _core_${variant})
  pybind11_add_module(${target} NO_EXTRAS ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_include_directories(${target} PRIVATE cpp)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen Threads::Threads)
  target_compile_definitions(${target} PRIVATE
    ALBL_VARIANT=${variant} ALBL_MODULE=${target} EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
  target_compile_options(${target} PRIVATE ${ARGN})
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /bigobj /permissive- $<$<BOOL:${ALBL_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${ALBL_WERROR}>:-Werror>)
  endif()
  if(ALBL_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(${target} PRIVATE ${sanitizers} -O1 -g1 -UNDEBUG)
    target_link_options(${target} PRIVATE ${sanitizers})
  endif()
  install(TARGETS ${target} LIBRARY DESTINATION albl/backends)
endfunction()

add_variant(baseline)

# Ask the compiler: the host's processor says nothing about a cross build.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #if !defined(__x86_64__) && !defined(_M_X64)
  #error
  #endif
  int main() {}" ALBL_X86_64)
if(ALBL_X86_64 AND MSVC)
  add_variant(avx2 /arch:AVX2)
elseif(ALBL_X86_64)
  add_variant(avx2 -mavx2 -mfma -mf16c)
  add_variant(avx512 -mavx2 -mfma -mf16c -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
  # GCC's own headers for AVX-512 raise this warning.
  target_compile_options(_core_avx512 PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()
