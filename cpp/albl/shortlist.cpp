#include "albl/shortlist.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace albl::ALBL_VARIANT {

Vector<std::int64_t> shortlist(const VectorIn<float>& bounds, const VectorIn<bool>& available,
                               float limit, Index count) {
  constexpr Index kStripRows = 64;
  std::vector<std::pair<float, Index>> kept;
  const auto trim = [&] {
    if (static_cast<Index>(kept.size()) <= count) return;
    std::nth_element(kept.begin(), kept.begin() + count, kept.end());
    limit = kept[count].first;
    kept.resize(count);
  };
  for (Index begin = 0; begin < bounds.size(); begin += kStripRows) {
    const Index size = std::min(kStripRows, bounds.size() - begin);
    if (bounds.segment(begin, size).minCoeff() > limit) continue;
    for (Index i = begin; i < begin + size; ++i) {
      if (bounds[i] <= limit && available[i]) kept.emplace_back(bounds[i], i);
    }
    if (static_cast<Index>(kept.size()) / 2 > count) trim();
  }
  trim();

  Vector<std::int64_t> rows(kept.size());
  for (Index i = 0; i < rows.size(); ++i) rows[i] = kept[i].second;
  std::sort(rows.data(), rows.data() + rows.size());
  return rows;
}

}  // namespace albl::ALBL_VARIANT
