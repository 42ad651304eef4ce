#include "omlite/ops/builder/scalar.h"

#include <algorithm>

#include "omlite/base/sizes.h"
#include "omlite/ops/builder/listing.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

/// Bounds stop growing here, where sums of them still cannot overflow.
constexpr int64_t kFar = int64_t{1} << 61;

int64_t BoundedProduct(int64_t a, int64_t b) {
  return CheckedMul(a, b).value_or((a < 0) == (b < 0) ? kFar : -kFar);
}

}  // namespace

Scalar::Scalar(Listing& listing, isa::Operand operand, int64_t low, int64_t high)
    : listing_(&listing),
      operand_(operand),
      low_(std::clamp(low, -kFar, kFar - 1)),
      high_(std::clamp(high, 1 - kFar, kFar)) {
  if (low_ >= high_) *this = Scalar(low_);
}

Scalar Scalar::Within(int64_t low, int64_t high) const {
  return is_constant() ? *this : Scalar(*listing_, operand_, std::max(low, low_), std::min(high, high_));
}

Scalar Scalar::Compute(Opcode opcode, const Scalar& a, const Scalar& b, int64_t low, int64_t high) {
  if (low == high) return low;
  Listing& listing = a.is_constant() ? *b.listing_ : *a.listing_;
  return {listing, {0, listing.Calculate(opcode, a.operand_, b.operand_)}, low, high};
}

Scalar operator+(const Scalar& a, const Scalar& b) {
  if (a.is_constant() && !b.is_constant()) return b + a;
  if (b.is_constant() && !a.is_constant()) {
    return {*a.listing_, {a.operand_.constant + b.low_, a.operand_.reg}, a.low_ + b.low_, a.high_ + b.low_};
  }
  return Scalar::Compute(Opcode::kAdd, a, b, a.low_ + b.low_, a.high_ + b.high_);
}

Scalar operator-(const Scalar& a, const Scalar& b) {
  if (b.is_constant()) return a + Scalar(-b.low_);
  if (a.operand_.reg == b.operand_.reg) return a.operand_.constant - b.operand_.constant;
  return Scalar::Compute(Opcode::kSub, a, b, a.low_ - b.high_, a.high_ - b.low_);
}

Scalar operator*(const Scalar& a, const Scalar& b) {
  if (a.Is(1)) return b;
  if (b.Is(1)) return a;
  const auto [low, high] = std::minmax({BoundedProduct(a.low_, b.low_), BoundedProduct(a.low_, b.high_),
                                        BoundedProduct(a.high_, b.low_), BoundedProduct(a.high_, b.high_)});
  return Scalar::Compute(Opcode::kMul, a, b, low, high);
}

Scalar operator/(const Scalar& a, int64_t b) {
  return b == 1 ? a : Scalar::Compute(Opcode::kDiv, a, b, FloorDiv(a.low_, b), FloorDiv(a.high_, b));
}

Scalar operator%(const Scalar& a, int64_t b) {
  const int64_t quotient = FloorDiv(a.low_, b);
  return quotient == FloorDiv(a.high_, b) ? a - (quotient * b)
                                          : Scalar::Compute(Opcode::kMod, a, b, 0, b - 1);
}

Scalar Min(const Scalar& a, const Scalar& b) {
  if (a.high_ <= b.low_) return a;
  if (b.high_ <= a.low_) return b;
  return Scalar::Compute(Opcode::kMin, a, b, std::min(a.low_, b.low_), std::min(a.high_, b.high_));
}

Scalar Max(const Scalar& a, const Scalar& b) {
  if (a.low_ >= b.high_) return a;
  if (b.low_ >= a.high_) return b;
  return Scalar::Compute(Opcode::kMax, a, b, std::max(a.low_, b.low_), std::max(a.high_, b.high_));
}

Scalar Less(const Scalar& a, const Scalar& b) {
  return Scalar::Compute(Opcode::kLess, a, b, a.high_ < b.low_ ? 1 : 0, a.low_ < b.high_ ? 1 : 0);
}

Range PartOf(const Scalar& total, int64_t size, const Scalar& index) {
  const Scalar first = index * size;
  return {first, Min(size, total - first).Within(1, size)};
}

}  // namespace omlite::ops
