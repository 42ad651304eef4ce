#include "omlite/base/data_type.h"

#include <array>

namespace omlite {
namespace {

enum class Kind : uint8_t { kNone, kFloat, kSigned, kUnsigned, kBool };

struct Facts {
  const char* name = "undefined";
  int bits = 0;
  Kind kind = Kind::kNone;
};

// Indexed by the type's number; the gaps are ONNX's strings and complex numbers.
constexpr std::array<Facts, 29> kFacts = {{
    {},
    {"f32", 32, Kind::kFloat},
    {"u8", 8, Kind::kUnsigned},
    {"i8", 8, Kind::kSigned},
    {"u16", 16, Kind::kUnsigned},
    {"i16", 16, Kind::kSigned},
    {"i32", 32, Kind::kSigned},
    {"i64", 64, Kind::kSigned},
    {},
    {"bool", 8, Kind::kBool},
    {"f16", 16, Kind::kFloat},
    {"f64", 64, Kind::kFloat},
    {"u32", 32, Kind::kUnsigned},
    {"u64", 64, Kind::kUnsigned},
    {},
    {},
    {"bf16", 16, Kind::kFloat},
    {"f8e4m3fn", 8, Kind::kFloat},
    {"f8e4m3fnuz", 8, Kind::kFloat},
    {"f8e5m2", 8, Kind::kFloat},
    {"f8e5m2fnuz", 8, Kind::kFloat},
    {"u4", 4, Kind::kUnsigned},
    {"i4", 4, Kind::kSigned},
    {"f4e2m1", 4, Kind::kFloat},
    {"f8e8m0", 8, Kind::kFloat},
    {"u2", 2, Kind::kUnsigned},
    {"i2", 2, Kind::kSigned},
    {"f6e2m3", 6, Kind::kFloat},
    {"f6e3m2", 6, Kind::kFloat},
}};

const Facts& FactsOf(DataType type) {
  const auto number = static_cast<size_t>(type);
  return kFacts[number < kFacts.size() ? number : 0];
}

}  // namespace

std::optional<DataType> DataTypeFromNumber(int64_t number) {
  if (static_cast<uint64_t>(number) >= kFacts.size() || kFacts[number].kind == Kind::kNone)
    return std::nullopt;
  return static_cast<DataType>(number);
}

std::optional<DataType> DataTypeFromName(std::string_view name) {
  for (size_t number = 0; number < kFacts.size(); ++number) {
    if (name == kFacts[number].name) return DataTypeFromNumber(static_cast<int64_t>(number));
  }
  return std::nullopt;
}

const char* Name(DataType type) { return FactsOf(type).name; }
int64_t SizeOf(DataType type) { return (FactsOf(type).bits + 7) / 8; }
int BitsOf(DataType type) { return FactsOf(type).bits; }
bool IsFloat(DataType type) { return FactsOf(type).kind == Kind::kFloat; }
bool IsSignedInteger(DataType type) { return FactsOf(type).kind == Kind::kSigned; }
bool IsUnsignedInteger(DataType type) { return FactsOf(type).kind == Kind::kUnsigned; }

}  // namespace omlite
