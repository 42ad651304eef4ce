#include "omlite/base/narrow_float.h"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <string>

namespace omlite {
namespace {

using enum DataType;

constexpr CastRules kUnsaturated{false, RoundMode::kNearest};

TEST_CASE("every narrow float survives a round trip, and midpoints go to the even code") {
  for (const DataType type :
       {kF16, kBf16, kF8E4M3Fn, kF8E4M3Fnuz, kF8E5M2, kF8E5M2Fnuz, kF4E2M1, kF6E2M3, kF6E3M2}) {
    int faults = 0;
    for (int bits = 0; bits < 1 << BitsOf(type); ++bits) {
      const double value = DecodeNarrowFloat(type, bits);
      const auto encode = [&](double x) { return EncodeNarrowFloat(type, x, kUnsaturated); };
      if (std::isnan(value)) continue;
      faults += encode(value) != bits;
      const double next = DecodeNarrowFloat(type, bits + 1);
      if (!std::isfinite(next) || !(std::fabs(next) > std::fabs(value))) continue;
      const double middle = (value + next) / 2;
      faults += encode(middle) != bits + (bits % 2);
      faults += encode(std::nextafter(middle, value)) != bits;
      faults += encode(std::nextafter(middle, next)) != bits + 1;
    }
    CHECK_MESSAGE(faults == 0, std::string(Name(type)));
  }
}

TEST_CASE("narrow floats have their standard ranges") {
  CHECK(ToFloat(Float16{0x7BFF}) == 65504);
  CHECK(ToFloat(Float16{0x0001}) == 0x1p-24F);
  CHECK(ToFloat(BFloat16{0xC049}) == std::bit_cast<float>(0xC0490000));
  CHECK(DecodeNarrowFloat(kF8E4M3Fn, 0x7E) == 448);
  CHECK(DecodeNarrowFloat(kF8E4M3Fnuz, 0x7F) == 240);
  CHECK(DecodeNarrowFloat(kF8E5M2, 0x7B) == 57344);
  CHECK(DecodeNarrowFloat(kF8E5M2Fnuz, 0x01) == 0x1p-17);
  CHECK(DecodeNarrowFloat(kF4E2M1, 0xF) == -6);
  CHECK(DecodeNarrowFloat(kF8E8M0, 0) == 0x1p-127);
}

TEST_CASE("overflow follows the rules of Cast") {
  CHECK(ToFloat16(65519.9).bits == 0x7BFF);
  CHECK(ToFloat16(65520).bits == 0x7C00);
  CHECK(std::isnan(ToFloat(ToBFloat16(NAN))));
  CHECK(EncodeNarrowFloat(kF8E4M3Fn, -INFINITY) == 0xFE);
  CHECK(EncodeNarrowFloat(kF8E4M3Fn, 465, kUnsaturated) == 0x7F);
  CHECK(EncodeNarrowFloat(kF8E5M2, 1e6, kUnsaturated) == 0x7C);
  CHECK(EncodeNarrowFloat(kF8E5M2Fnuz, 1e6, kUnsaturated) == 0x80);
  CHECK(EncodeNarrowFloat(kF8E4M3Fnuz, -1e-9) == 0);
  CHECK(EncodeNarrowFloat(kF4E2M1, 100, kUnsaturated) == 0x7);
}

TEST_CASE("f8e8m0 rounds to a power of two as asked") {
  CHECK(EncodeNarrowFloat(kF8E8M0, 1.1) == 128);
  CHECK(EncodeNarrowFloat(kF8E8M0, 1.9, {true, RoundMode::kDown}) == 127);
  CHECK(EncodeNarrowFloat(kF8E8M0, 1.4, kUnsaturated) == 127);
  CHECK(EncodeNarrowFloat(kF8E8M0, 1.5, kUnsaturated) == 128);
  CHECK(EncodeNarrowFloat(kF8E8M0, 0) == 0);
  CHECK(EncodeNarrowFloat(kF8E8M0, 0, kUnsaturated) == 0xFF);
  CHECK(EncodeNarrowFloat(kF8E8M0, INFINITY) == 0xFE);
}

}  // namespace
}  // namespace omlite
