#include "omlite/base/dim.h"

#include <array>

#include "omlite/base/layout.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/dice.h"

namespace omlite::test {
namespace {

Dim Height() { return Dim::Of({"h", 1, 40}); }
Dim Count() { return Dim::Of({"n", 0, 9}); }

Dim Read(std::string_view text) {
  const std::optional<Dim> dim = ParseDim(text, [](std::string_view name) {
    return name == "h" ? std::optional(Height()) : name == "n" ? std::optional(Count()) : std::nullopt;
  });
  REQUIRE_MESSAGE(dim.has_value(), std::string(text));
  return dim.value_or(0);
}

TEST_CASE("sizes that are written otherwise are proved equal") {
  constexpr std::array<std::array<const char*, 2>, 9> kPairs = {{{"(h+1)*(h-1)", "h*h-1"},
                                                                 {"(h+2-3)/2+1", "(h+1)/2"},
                                                                 {"((h+1)/2+1)/2", "(h+3)/4"},
                                                                 {"(6*h+4*n+1)/2", "3*h+2*n"},
                                                                 {"(h*n+2*h+n+2)/(n+2)", "h+1"},
                                                                 {"min(h-1,4)+1", "min(5,h)"},
                                                                 {"min(h,100)", "max(h/2,h)"},
                                                                 {"min(min(h,7),h)", "min(h,7)"},
                                                                 {"h/41", "0"}}};
  for (const auto& [one, other] : kPairs)
    CHECK_MESSAGE(Read(one) == Read(other), std::string(one), " is ", ToString(Read(one)));
  CHECK(Read("2*(h/2)") != Height());
  CHECK(Read("h-2*(h/2)").low() == 0);
  CHECK(Read("h-2*(h/2)").high() == 1);
  CHECK(Read("(h-1)*(n+1)").low() == 0);
  CHECK(Read("(h-1)*(n+1)").high() == 390);
  CHECK(!IsAtMost(Count(), Height()));
}

TEST_CASE("random sizes keep their values, their bounds and their text") {
  for (const uint64_t seed : Seeds(150)) {
    Dice dice(seed);
    // Each size, with its values at some points.
    constexpr size_t kPoints = 12;
    std::vector<std::pair<Dim, Ints>> known = {{Height(), {1, 40}}, {Count(), {9, 0}}};
    while (known[0].second.size() < kPoints) {
      known[0].second.push_back(1 + dice.Below(40));
      known[1].second.push_back(dice.Below(10));
    }
    for (int step = 0; step < 7; ++step) {
      const auto operation = static_cast<SizeOperation>(2 + dice.Below(5));
      const int64_t number = dice.Below(12) - 4;
      const auto a = dice.OneIn(2) ? known.back() : dice.Among(known);
      const auto b = dice.OneIn(2) ? std::pair(Dim(number), Ints(kPoints, number)) : dice.Among(known);
      if (operation == SizeOperation::kFloorDiv && b.first.low() < 1) continue;
      auto& [dim, values] = known.emplace_back(Apply(operation, a.first, b.first), Ints());
      INFO("seed ", seed, ": ", ToString(dim));
      CHECK(Read(ToString(dim)) == dim);
      for (size_t point = 0; point < kPoints; ++point) {
        const int64_t value = values.emplace_back(Apply(operation, a.second[point], b.second[point]));
        Substitution at_point;
        at_point.Set(Height(), known[0].second[point]);
        at_point.Set(Count(), known[1].second[point]);
        CHECK(at_point(dim) == value);
        CHECK((dim.low() <= value && value <= dim.high()));
        CHECK((!IsAtMost(a.first, b.first) || a.second[point] <= b.second[point]));
      }
    }
  }
}

TEST_CASE("a layout with open sizes is reshaped where its strides allow") {
  const Dim h = Height();
  const Layout heads = Layout::Dense({Count(), h, 12, 32}).Permuted({0, 2, 1, 3});
  CHECK(!heads.Reshaped({Count() * 12, h, 32}).has_value());
  const std::optional<Layout> split = heads.Reshaped({Count(), 3, 4, h, 32});
  CHECK((split && split->strides == Dims{h * 384, 128, 32, 384, 1}));
}

TEST_CASE("padding that is split between two sides adds up again") {
  const Dim n = Dim::Of({"n", 1, 1000});
  const Dim padding = RoundUp(n, 2) + 1 - n;
  const Dim after = padding - FloorDiv(padding, 2);
  CHECK(FloorDiv(n + FloorDiv(padding, 2) + after - 3, 2) + 1 == CeilDiv(n, 2));
}

TEST_CASE("padding a quotient to whole windows gives a multiple of the window") {
  const Dim patches = FloorDiv(Dim::Of({"n", 4, 1000}), 4);
  const Dim padding = Mod(7 - Mod(patches, 7), 7);
  CHECK(padding.low() == 0);
  CHECK(padding.high() == 6);
  CHECK(patches + padding == RoundUp(patches, 7));
}

}  // namespace
}  // namespace omlite::test
