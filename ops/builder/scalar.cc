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

/// What the Scalar unit would compute. The session does that once for all blocks.
Dim OnSizes(Opcode opcode, const Dim& a, const Dim& b) {
  switch (opcode) {
    case Opcode::kAdd:
      return a + b;
    case Opcode::kSub:
      return a - b;
    case Opcode::kMul:
      return a * b;
    case Opcode::kDiv:
      return FloorDiv(a, b);
    case Opcode::kMod:
      return Mod(a, b);
    case Opcode::kMin:
      return Min(a, b);
    case Opcode::kMax:
      return Max(a, b);
    default:
      return Min(Max(b - a, 0), 1);
  }
}

}  // namespace

Scalar::Scalar(const Dim& size)
    : size_(size),
      low_(size.is_fixed() ? size.value() : std::clamp(size.low(), -kFar, kFar - 1)),
      high_(size.is_fixed() ? size.value() : std::clamp(size.high(), 1 - kFar, kFar)) {}

Scalar::Scalar(Listing& listing, isa::Operand operand, int64_t low, int64_t high)
    : listing_(&listing),
      operand_(operand),
      low_(std::clamp(low, -kFar, kFar - 1)),
      high_(std::clamp(high, 1 - kFar, kFar)) {
  if (low_ >= high_) *this = Scalar(low_);
}

isa::Operand Scalar::In(Listing& listing) const {
  return listing_ != nullptr ? operand_ : listing.OperandOf(size_);
}

Scalar Scalar::Within(int64_t low, int64_t high) const {
  if (is_constant()) return *this;
  Scalar known = *this;
  known.low_ = std::max(low, low_);
  known.high_ = std::min(high, high_);
  return known.low_ >= known.high_ ? Scalar(known.low_) : known;
}

Scalar Scalar::Compute(Opcode opcode, const Scalar& a, const Scalar& b, int64_t low, int64_t high) {
  if (low == high) return low;
  Listing* listing = a.listing_ != nullptr ? a.listing_ : b.listing_;
  if (listing == nullptr) return Scalar(OnSizes(opcode, a.size_, b.size_)).Within(low, high);
  return {*listing, {0, listing->Calculate(opcode, a.In(*listing), b.In(*listing))}, low, high};
}

Scalar operator+(const Scalar& a, const Scalar& b) {
  if (a.is_constant() && !b.is_constant()) return b + a;
  if (b.is_constant() && a.listing_ != nullptr) {
    return {*a.listing_, {a.operand_.constant + b.low_, a.operand_.reg}, a.low_ + b.low_, a.high_ + b.low_};
  }
  return Scalar::Compute(Opcode::kAdd, a, b, a.low_ + b.low_, a.high_ + b.high_);
}

Scalar operator-(const Scalar& a, const Scalar& b) {
  if (b.is_constant()) return a + Scalar(-b.low_);
  if (a.listing_ != nullptr && a.operand_.reg == b.operand_.reg)
    return a.operand_.constant - b.operand_.constant;
  return Scalar::Compute(Opcode::kSub, a, b, a.low_ - b.high_, a.high_ - b.low_);
}

Scalar operator*(const Scalar& a, const Scalar& b) {
  if (a.Is(1)) return b;
  if (b.Is(1)) return a;
  const auto [low, high] = std::minmax({BoundedProduct(a.low_, b.low_), BoundedProduct(a.low_, b.high_),
                                        BoundedProduct(a.high_, b.low_), BoundedProduct(a.high_, b.high_)});
  return Scalar::Compute(Opcode::kMul, a, b, low, high);
}

Scalar operator/(const Scalar& a, const Scalar& b) {
  if (b.high_ <= 1) return a;
  const int64_t least = std::max<int64_t>(b.low_, 1);
  const auto [low, high] = std::minmax({FloorDiv(a.low_, least), FloorDiv(a.low_, b.high_),
                                        FloorDiv(a.high_, least), FloorDiv(a.high_, b.high_)});
  return Scalar::Compute(Opcode::kDiv, a, b, low, high);
}

Scalar operator%(const Scalar& a, const Scalar& b) {
  if (b.high_ <= 1) return 0;
  const int64_t least = std::max<int64_t>(b.low_, 1);
  const int64_t quotient = FloorDiv(a.low_, least);
  if (quotient == FloorDiv(a.high_, least) && (quotient == 0 || b.is_constant()))
    return a - (quotient * least);
  return Scalar::Compute(Opcode::kMod, a, b, 0, b.high_ - 1);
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

Range PartOf(const Scalar& total, const Scalar& size, const Scalar& index) {
  const Scalar first = index * size;
  return {first, Min(size, total - first).Within(1, size.high())};
}

}  // namespace omlite::ops
