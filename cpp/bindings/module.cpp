#include "albl/cpu.hpp"
#include "bindings/bindings.hpp"

PYBIND11_MODULE(ALBL_MODULE, module) {
  using namespace albl::ALBL_VARIANT;
  module.def("supports_avx2", &supports_avx2);
  module.def("supports_avx512", &supports_avx512);
  bind_block(module);
  bind_coverage(module);
  bind_exp4p(module);
  bind_kernels(module);
  bind_psds(module);
  bind_ridge(module);
}
