#include "omlite/base/value_type.h"

#include <algorithm>

#include "omlite/base/error.h"

namespace omlite {
namespace {

Ints Numbers(const Dims& dims, int64_t (Dim::*number)() const) {
  Ints numbers;
  numbers.reserve(dims.size());
  for (const Dim& dim : dims) numbers.push_back((dim.*number)());
  return numbers;
}

}  // namespace

bool Dims::is_fixed() const { return std::ranges::all_of(*this, &Dim::is_fixed); }
Ints Dims::fixed() const { return Numbers(*this, &Dim::value); }
Ints Dims::high() const { return Numbers(*this, &Dim::high); }
Ints Dims::typical() const { return Numbers(*this, &Dim::typical); }

Dim Product(std::span<const Dim> sizes) {
  Dim count = 1;
  for (const Dim& size : sizes) count *= size;
  return count;
}

std::string ToString(const Dims& dims) {
  std::string text = "[";
  for (const Dim& dim : dims) text.append(text.size() > 1 ? "," : "").append(ToString(dim));
  return text + ']';
}

std::optional<Dims> BroadcastShapes(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    Dim& size = result[result.size() - shorter.size() + axis];
    if (size != shorter[axis] && size != 1 && shorter[axis] != 1) return std::nullopt;
    if (size == 1) size = shorter[axis];
  }
  return result;
}

bool ValueTypes::is_fixed() const { return std::ranges::all_of(*this, &ValueType::is_fixed); }

std::vector<TensorType> ValueTypes::fixed() const {
  std::vector<TensorType> types;
  types.reserve(size());
  for (const ValueType& type : *this) types.push_back(type.fixed());
  return types;
}

std::string ToString(const ValueType& type) { return Name(type.dtype) + ToString(type.shape); }

Status Validate(const ValueType& type) {
  if (std::ranges::any_of(type.shape, [](const Dim& size) { return size.weight() > kMaxDimWeight; }))
    return Error(Code::kLimitExceeded,
                 "a size takes over {} operations to work out; fix more dimensions with --dim",
                 kMaxDimWeight);
  Status status = Validate(type.bound());
  if (status || type.is_fixed()) return status;
  return Error(status.code(), "{} at its largest: {}; give smaller ranges with --dim or --default_bound",
               ToString(type), status.message());
}

}  // namespace omlite
