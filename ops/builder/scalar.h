#pragma once

#include <cstdint>

#include "omlite/backend/isa/instruction.h"
#include "omlite/base/dim.h"

namespace omlite::ops {

class Listing;

/// An integer in a tile program: a constant, a size that the task is given, or a value that the Scalar unit
/// computes. Arithmetic on the last kind writes instructions, so it is valid only inside the loop or branch
/// in which it was made. It knows bounds on its value, which size the local buffers and fold away tests that
/// cannot fail.
class Scalar {
 public:
  Scalar(int64_t constant = 0) : size_(constant), low_(constant), high_(constant) {}
  Scalar(const Dim& size);
  Scalar(Listing& listing, isa::Operand operand, int64_t low, int64_t high);

  /// Its place in the program of `listing`.
  isa::Operand In(Listing& listing) const;
  int64_t low() const { return low_; }
  int64_t high() const { return high_; }
  /// The least Dim that is known to be no smaller: itself, if it is one.
  Dim bound() const { return listing_ == nullptr ? Min(size_, high_) : high_; }
  bool is_constant() const { return low_ == high_; }
  /// Whether that is proved.
  bool Is(const Dim& value) const { return listing_ == nullptr && size_ == value; }
  /// The same value, which the caller knows to be within these bounds too.
  Scalar Within(int64_t low, int64_t high) const;

  friend Scalar operator+(const Scalar& a, const Scalar& b);
  friend Scalar operator-(const Scalar& a, const Scalar& b);
  friend Scalar operator*(const Scalar& a, const Scalar& b);
  /// These two round down, and `b` is positive.
  friend Scalar operator/(const Scalar& a, const Scalar& b);
  friend Scalar operator%(const Scalar& a, const Scalar& b);
  friend Scalar Min(const Scalar& a, const Scalar& b);
  friend Scalar Max(const Scalar& a, const Scalar& b);
  /// 1 or 0.
  friend Scalar Less(const Scalar& a, const Scalar& b);

 private:
  static Scalar Compute(isa::Opcode opcode, const Scalar& a, const Scalar& b, int64_t low, int64_t high);

  Listing* listing_ = nullptr;  ///< Without one, its value is `size_`.
  isa::Operand operand_;
  Dim size_;
  int64_t low_;
  int64_t high_;
};

/// `count` consecutive indices.
struct Range {
  Scalar first;
  Scalar count;
};

/// Part `index` of `total` indices cut into parts of `size`; the last may be shorter.
Range PartOf(const Scalar& total, const Scalar& size, const Scalar& index);

}  // namespace omlite::ops
