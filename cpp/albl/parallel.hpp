// Threads are joined within each call: a pool that outlives the call, like OpenMP's, hangs in a
// forked child. Chunks do not depend on the number of threads, so neither do results.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Starting a thread costs about as much as a million simple operations.
inline int threads_for(double operations, int threads) {
  return static_cast<int>(std::max(1.0, std::min(operations / 1e6, static_cast<double>(threads))));
}

// Calls body(begin, end) on each chunk of [0, size).
template <typename Body>
void parallel_for(Index size, Index chunk, int threads, const Body& body) {
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (Index begin; !failed && (begin = next.fetch_add(chunk)) < size;) {
        body(begin, std::min(begin + chunk, size));
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  const Index helpers = std::clamp<Index>((size - 1) / chunk, 0, std::max(threads - 1, 0));
  std::vector<std::thread> started;
  started.reserve(helpers);
  try {
    for (Index i = 0; i < helpers; ++i) started.emplace_back(work);
  } catch (const std::system_error&) {
    // Out of threads: those that did start share the work.
  }
  work();
  for (std::thread& thread : started) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace albl::ALBL_VARIANT
