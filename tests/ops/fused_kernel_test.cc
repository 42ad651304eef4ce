// The tile programs that span several layers, against those layers' references.

#include <limits>

#include "omlite/ops/nn/stripes.h"
#include "omlite/ops/transformer/attention.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::ops {
namespace {

using test::Must;
using test::Noise;

void CheckOnHost(test::KernelCase test) {
  test.tolerance = 1e-5F;
  CheckKernel(test, test::HostProfile());
}

/// Each query sees the keys from `first_key` on, except that query 1 sees none.
Tensor MaskFrom(int64_t queries, int64_t keys, int64_t first_key) {
  Tensor mask({DataType::kF32, {queries, keys}});
  for (int64_t at = 0; at < queries * keys; ++at) {
    if (at % keys < first_key || at / keys == 1)
      mask.mutable_values<float>()[at] = -std::numeric_limits<float>::infinity();
  }
  return mask;
}

TEST_CASE("attention matches its parts, with all keys at once and online") {
  const Expression scale_and_mask = Must(ParseExpression("$3=Mul($0,$1) $4=Add($3,$2)"));
  for (const auto& [queries, keys] : {std::pair<int64_t, int64_t>{1, 3}, {50, 37}, {19, 1500}}) {
    for (const bool guarded : {false, true}) {
      CheckOnHost({Attention{scale_and_mask, guarded},
                   {Noise({3, queries, 20}), Noise({3, 20, keys}), Tensor::Scalar(2.5F),
                    MaskFrom(queries, keys, keys / 2), Noise({3, keys, 9})},
                   {2}});
    }
  }
}

TEST_CASE("attention reads heads through strides and shares keys between heads") {
  const Layout heads = Layout::Dense({70, 4, 16}).Permuted({1, 0, 2});
  CheckOnHost({Attention{},
               {Noise({4, 70, 16}), Noise({4, 16, 70}), Noise({4, 70, 16}, 2)},
               {},
               {heads, heads.Permuted({0, 2, 1}), heads, heads}});
  CheckOnHost({Attention{}, {Noise({2, 3, 7, 8}), Noise({2, 1, 8, 11}), Noise({2, 1, 11, 5})}});
}

TEST_CASE("stripes match their layers for each kind of window") {
  const Expression bias_silu = Must(ParseExpression("$2=Add($0,$1) $3=Silu($2)"));
  const Expression residual = Must(ParseExpression("$2=Add($0,$1)"));
  for (const auto& [kernel, stride, dilation, pad] :
       {std::array<int64_t, 4>{3, 1, 1, 1}, {3, 2, 1, 1}, {5, 2, 1, 2}, {3, 1, 3, 8}, {2, 3, 1, 0}}) {
    const Window window = {{stride, stride}, {dilation, dilation}, {pad, pad}, {pad, pad}};
    const Shape sides = Must(window.Slide({45, 60}, {kernel, kernel})).fixed();
    const Tensor taps = Noise({kernel, kernel, 1, 72});
    const Conv depthwise = {window, 72, bias_silu};
    CheckOnHost({Stripes{Conv{{}, 1, bias_silu}, depthwise, {}, Conv{{}, 1, residual}},
                 {Noise({1, 45, 60, 5}), Noise({1, 1, 5, 72}), Noise({72}), taps, Noise({72}, 2),
                  Noise({1, 1, 72, 3}), Noise({1, sides[0], sides[1], 3})},
                 {1, 5}});
    CheckOnHost({Stripes{.depthwise = depthwise, .after = Conv{}},
                 {Noise({1, 45, 60, 72}), taps, Noise({72}), Noise({1, 1, 72, 3})},
                 {3}});
    if (pad > kernel) continue;
    CheckOnHost({Stripes{.before = Conv{{{2, 2}, {}, {1, 1}, {1, 1}}},
                         .pool = Pool{Pool::Kind::kMax, {kernel, kernel}, window}},
                 {Noise({3, 50, 70, 3}), Noise({3, 3, 3, 40})},
                 {1}});
  }
}

}  // namespace
}  // namespace omlite::ops
