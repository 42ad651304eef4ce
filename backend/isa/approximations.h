#pragma once

// How erf and tanh are computed, by their instructions and by the lowerings of those alike.

#include <array>
#include <cstddef>

namespace omlite::isa {

/// An odd function that levels off at 1: x * P(x^2) / Q(x^2), highest powers first, with x kept within
/// `reach` and the result within 1. The ratio passes 1 before `reach`, so the limits are exact.
template <size_t kTerms>
struct Saturating {
  float reach;
  std::array<float, kTerms> numerator;
  std::array<float, kTerms> denominator;
};

// Minimax fits; in f32 their relative error is below 4e-7.
inline constexpr Saturating<6> kErf = {
    4.125F,
    {2.06646564e-06F, 0.000285063463F, 0.00373839703F, 0.0526682399F, 0.189668F, 1.12837911F},
    {3.82700091e-05F, 0.00115738879F, 0.0149143785F, 0.113819443F, 0.50142169F, 1.0F}};
inline constexpr Saturating<5> kTanh = {
    9.75F,
    {1.33546205e-08F, 2.06090499e-05F, 0.00349558587F, 0.133810237F, 1.0F},
    {7.77654066e-07F, 0.000328563154F, 0.0258769747F, 0.467143387F, 1.0F}};

/// For x from 0 to 1, log(1 + x) is r times this polynomial in r^2, where r = x / (1 + x / 2): the series of
/// 2 atanh(r / 2), highest power first.
inline constexpr std::array kLog1pTerms = {1.0F / 53248, 1.0F / 11264, 1.0F / 2304, 1.0F / 448,
                                           1.0F / 80,    1.0F / 12,    1.0F};

}  // namespace omlite::isa
