#include "omlite/graph/precision/histogram.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace omlite::precision {
namespace {

constexpr size_t kBins = 4096;
constexpr size_t kLevels = 256;

}  // namespace

bool ValueRange::Include(std::span<const float> values) {
  bool finite = true;
  for (const float value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
    finite &= std::isfinite(value);
  }
  return finite;
}

Histogram::Histogram(ValueRange range)
    : range_(range), bin_width_((static_cast<double>(range.high) - range.low) / kBins), counts_(kBins) {}

void Histogram::Add(std::span<const float> values) {
  if (bin_width_ == 0) return;
  const double bins_per_unit = 1 / bin_width_;
  const double low = range_.low;
  for (const float value : values) {
    const double place = std::min(kBins - 1.0, std::max(0.0, (value - low) * bins_per_unit));
    counts_[static_cast<size_t>(place)] += value != 0 ? 1 : 0;
  }
}

ValueRange Histogram::Between(size_t first_bin, size_t end_bin) const {
  const auto edge = [&](size_t bin) {
    return static_cast<float>(range_.low + (static_cast<double>(bin) * bin_width_));
  };
  return {std::min(edge(first_bin), 0.0F), std::max(edge(end_bin), 0.0F)};
}

ValueRange Histogram::Percentile(double percent) const {
  const auto total = static_cast<double>(std::reduce(counts_.begin(), counts_.end()));
  const auto spare = static_cast<int64_t>(total * (100 - percent) / 100);
  size_t first = 0;
  size_t end = kBins;
  for (int64_t out = counts_[first]; out <= spare && first + 1 < end; out += counts_[first]) ++first;
  for (int64_t out = counts_[end - 1]; out <= spare && first + 1 < end; out += counts_[end - 1]) --end;
  return Between(first, end);
}

/// Between the values, with those outside moved to the ends, and the values inside as the levels spread them.
double Histogram::Divergence(size_t first_bin, size_t end_bin) const {
  const std::span<const int64_t> all = counts_;
  const auto sum = [&](size_t from, size_t to) {
    const auto part = all.subspan(from, to - from);
    return static_cast<double>(std::reduce(part.begin(), part.end()));
  };
  std::vector<double> clipped(all.begin(), all.end());
  clipped[first_bin] += sum(0, first_bin);
  clipped[end_bin - 1] += sum(end_bin, kBins);
  const double total = sum(0, kBins);
  const double inside = sum(first_bin, end_bin);
  if (inside == 0) return INFINITY;

  double divergence = 0;
  for (size_t level = 0; level < kLevels; ++level) {
    const size_t from = first_bin + (level * (end_bin - first_bin) / kLevels);
    const size_t to = first_bin + ((level + 1) * (end_bin - first_bin) / kLevels);
    const auto bins = std::span(clipped).subspan(from, to - from);
    const auto used =
        static_cast<double>(std::ranges::count_if(bins, [](double count) { return count > 0; }));
    const double share = std::max(sum(from, to), 0.5) / inside / std::max(used, 1.0);
    for (const double count : bins) {
      if (count > 0) divergence += count / total * std::log(count / total / share);
    }
  }
  return divergence;
}

/// Both ends are clipped at one distance from 0. A level never has under two bins, or the histogram's own
/// coarseness would hide the cost of rounding.
ValueRange Histogram::LeastDivergent() const {
  constexpr size_t kStep = 16;
  if (bin_width_ == 0) return range_;
  const size_t zero = std::min(static_cast<size_t>(-range_.low / bin_width_), kBins);
  ValueRange best = range_;
  double least = INFINITY;
  for (size_t reach = kBins; reach >= kLevels; reach -= kStep) {
    const size_t first = zero - std::min(zero, reach);
    const size_t end = std::min(zero + reach, kBins);
    if (end - first < 2 * kLevels) break;
    if (const double divergence = Divergence(first, end); divergence < least) {
      least = divergence;
      best = Between(first, end);
    }
  }
  return best;
}

}  // namespace omlite::precision
