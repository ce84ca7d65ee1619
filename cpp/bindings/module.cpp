#include "albl/cpu.hpp"
#include "bindings/bindings.hpp"

PYBIND11_MODULE(ALBL_MODULE, module) {
  module.def("supports_avx2", &albl::supports_avx2);
  albl::bind_block(module);
  albl::bind_coverage(module);
  albl::bind_exp4p(module);
  albl::bind_psds(module);
}
