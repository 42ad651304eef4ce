// The builder's work on open sizes.

#include <algorithm>

#include "omlite/base/limits.h"
#include "omlite/importers/builder.h"
#include "omlite/ops/infer.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {
namespace {

bool IsUnbounded(const Dim& number) { return number.depends_on_data() && number.high() > kMaxComputedBytes; }

}  // namespace

bool MayEqual(const Dim& a, const Dim& b) { return ops::MayBeAtMost(a, b) && ops::MayBeAtMost(b, a); }

bool MayEqual(const Dims& a, const Dims& b) {
  return std::ranges::equal(a, b, [](const Dim& one, const Dim& other) { return MayEqual(one, other); });
}

Dim Builder::Equate(const Dim& a, const Dim& b, std::string_view reason) {
  if (a == b) return a;
  Require(MayEqual(a, b), "{}: {} must equal {}", reason, a, b);
  workspace_.graph().AddGuard({Guard::Kind::kEqual, a, b, origin_, std::string(reason)});
  return b.is_fixed() || (a.depends_on_data() && !b.depends_on_data()) ? b : a;
}

void Builder::RequireAtMost(const Dim& a, const Dim& b, std::string_view reason) {
  Require(ops::MayBeAtMost(a, b), "{}: {} must be at most {}", reason, a, b);
  workspace_.graph().AddGuard({Guard::Kind::kAtMost, a, b, origin_, std::string(reason)});
}

Dim Builder::Divide(const Dim& a, const Dim& b, std::string_view reason) {
  Require(b.high() > 0 && (!a.is_fixed() || !b.is_fixed() || Mod(a, b) == 0),
          "{}: {} must be a multiple of {}", reason, a, b);
  const Dim quotient = FloorDiv(a, b);
  Equate(a, quotient * b, reason);
  return quotient;
}

Value Builder::Conform(Value x, const Dims& target, std::string_view what) {
  const Dims own = shape(x);
  if (own == target) return x;
  Require(MayEqual(own, target), "{} has shape {}, but must have {}", what, ToString(own), ToString(target));
  for (size_t axis = 0; axis < own.size(); ++axis)
    Equate(own[axis], target[axis], fmt::format("the shape of {} does not fit", what));
  return workspace_.AddNode(ops::Relabel{target}, {x}, origin_)[0];
}

int64_t Builder::Fixed(const Dim& size, std::string_view what) const { return Fixed(Dims{size}, what)[0]; }

Ints Builder::Fixed(const Dims& sizes, std::string_view what) const {
  if (sizes.is_fixed()) return sizes.fixed();
  Refuse(Code::kUnknownShape, "{} must be known at conversion, but {}", what, workspace_.HowToFix({}, sizes));
}

Dims Builder::ToDims(Value x, std::string_view what) {
  if (IsConstant(x) || IsFloat(dtype(x)) || !IsTracked({DataType::kI64, shape(x)})) return ToInts(x, what);
  Dims numbers;
  for (const Number& number : workspace_.NumbersOf(Cast(x, DataType::kI64), origin_))
    numbers.push_back(number.top);
  return numbers;
}

Dim Builder::ToDim(Value x, std::string_view what) {
  Require(MayEqual(count(x), 1), "{} must be one number, not {}", what, count(x));
  return ToDims(Reshape(x, {}), what)[0];
}

Dim Builder::AsSize(const Dim& number) {
  if (IsUnbounded(number)) return workspace_.Bounded(number, workspace_.dimensions().data_bound(), origin_);
  if (!number.is_fixed()) RequireAtMost(0, number, "a size is negative");
  return number.low() < -kMaxComputedBytes && !number.is_fixed() ? Clamped(number, 0, number.high()) : number;
}

Dim Builder::AsSize(const Dim& number, const Dim& most, std::string_view reason) {
  RequireAtMost(0, number, reason);
  RequireAtMost(number, most, reason);
  return number.depends_on_data() ? Clamped(number, 0, most) : number;
}

Dims Builder::ToSizes(Value list, std::string_view what) {
  // Their default bounds would multiply.
  constexpr int64_t kMostUnbounded = 3;
  Dims sizes = ToDims(list, what);
  const int64_t unbounded = std::ranges::count_if(sizes, IsUnbounded);
  if (unbounded > (workspace_.graph().info(list).producer ? kMostUnbounded : 0)) Fixed(sizes, what);
  for (Dim& size : sizes) size = AsSize(size);
  return sizes;
}

Dim Builder::CountedSize(Value count, const Dim& most) {
  if (IsConstant(count)) return ToInt(count, "the count");
  workspace_.Promise(count, {Number::Between(0, static_cast<double>(most.high()))});
  return Clamped(ToDim(count, "the count"), 0, most);
}

}  // namespace omlite::importer
