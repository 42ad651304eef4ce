// The loop whose time gives a core's peak.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/peak.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

double SaturateFma(int64_t rounds) {
  constexpr int kPeakChains = kLanes == 8 ? 12 : 24;
  const Wide d;
  volatile float opaque = 0.5F;  // keeps the compiler from knowing, or discarding, the values
  const Vector factor = hn::Set(d, opaque);
  Vector chains[kPeakChains];
  OMLITE_UNROLL for (Vector& chain : chains) chain = hn::Set(d, opaque);
  for (int64_t round = 0; round < rounds; ++round) {
    OMLITE_UNROLL for (Vector& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
  OMLITE_UNROLL for (const Vector& chain : chains) opaque = hn::GetLane(hn::SumOfLanes(d, chain));
  return 2.0 * kPeakChains * kLanes * static_cast<double>(rounds);
}

}  // namespace

void InstallPeak(Target& target) { target.saturate_fma = SaturateFma; }

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
