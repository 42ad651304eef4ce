#pragma once

// Choosing the range of a quantized tensor from the values that it was seen to hold.

#include <cstdint>
#include <span>
#include <vector>

namespace omlite::precision {

/// It always holds 0, which padding and Relu need to be exact.
struct ValueRange {
  float low = 0;
  float high = 0;

  /// Widens it to hold all of `values`. False if one is infinite or NaN.
  bool Include(std::span<const float> values);
};

class Histogram {
 public:
  explicit Histogram(ValueRange range);

  /// They must lie in the range. Zeros are exact in any range, and so have no say.
  void Add(std::span<const float> values);

  /// The range with `percent` of the values above its low end, and as many below its high end.
  ValueRange Percentile(double percent) const;
  /// The range in which 256 levels have the least Kullback-Leibler divergence from the values.
  ValueRange LeastDivergent() const;

 private:
  ValueRange Between(size_t first_bin, size_t end_bin) const;
  double Divergence(size_t first_bin, size_t end_bin) const;

  ValueRange range_;
  double bin_width_;
  std::vector<int64_t> counts_;
};

}  // namespace omlite::precision
