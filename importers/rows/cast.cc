// Changes of element type.

#include "omlite/importers/operator_table.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/tensor/bit_cast.h"

namespace omlite::importer {
namespace {

Values CastTo(Context& c, DataType to) {
  const std::string_view mode = c.Choice("round_mode", {"up", "down", "nearest"});
  const CastRules rules{c.Flag("saturate", true), mode == "up"     ? RoundMode::kUp
                                                  : mode == "down" ? RoundMode::kDown
                                                                   : RoundMode::kNearest};
  const Value x = c.input(0);
  if (c.dtype(x) == to || !IsFloat(to) || BitsOf(to) != 8) return {c.Cast(x, to)};
  return {c.Emit(ops::Elementwise{Function::kCast, to, rules}, {x})};
}

Values Cast(Context& c) { return CastTo(c, c.Type("to")); }
Values CastLike(Context& c) { return CastTo(c, c.dtype(c.input(1))); }

Values BitCast(Context& c) {
  const DataType to = c.Type("to");
  // A bool must hold 0 or 1.
  const Value bits = c.Emit(ops::BitCast{to == DataType::kBool ? DataType::kU8 : to}, {c.input(0)});
  return {c.Cast(bits, to)};
}

constexpr Row kCastRows[] = {
    {"BitCast", 26, BitCast, "Types of 8 bits or more."},
    {"Cast", 6, Cast, "Not to or from strings."},
    {"CastLike", 15, CastLike, "Not to or from strings."},
};

}  // namespace

Rows CastRows() { return kCastRows; }

}  // namespace omlite::importer
