#include "omlite/tests/support/random_layers.h"

#include <fmt/format.h>

#include <array>

#include "omlite/tests/support/dice.h"
#include "omlite/tests/support/graphs.h"

namespace omlite::test {
namespace {

/// Writes layers in the text form. Each call draws anew, so there is one draw in a statement.
class LayerWriter {
 public:
  explicit LayerWriter(uint64_t seed) : dice_(seed) {}

  std::string Elementwise() {
    const std::string sizes = Sizes({{"n", 0, 3}, {"r", 0, 90}, {"c", 0, Among({5, 150})}});
    return sizes + R"(x: f32[n,r,c] y: f32[n,c,r] row: f32[c] column: f32[r,1]
        t = Tanh(Add(Mul(x, row), Transpose(y, perm=[0,2,1])))
        half = Slice(t, starts=[0,0,0], sizes=[n,r,"(c+1)/2"], steps=[1,1,2])
        return Concat(Sigmoid(half), Sub(t, column), x, axis=2), Reshape(Transpose(t, perm=[1,0,2]), shape=[r,n*c]))";
  }

  std::string Rows() {
    const int64_t depth = Among({7, 48, 100});
    const int64_t cols = Among({3, 40, 130});
    return Sizes({{"n", 1, 2}, {"r", 0, Among({100, 300})}}) +
           fmt::format(
               "x: f32[n,r,{0}] skip: f32[n,r,{1}] p = Add(MatMul(x, f32[{0},{1}]{{...}}), f32[{1}]{{...}}) "
               "return Add({2}(Mul(p, 0.25)), skip)",
               depth, cols, dice_.OneIn(2) ? "Relu" : "Gelu");
  }

  std::string Product() {
    const int64_t least = Among({0, 1});
    const bool turned = dice_.OneIn(2);
    return Sizes({{"r", 1, 50}, {"d", least, Among({70, 450})}, {"c", 1, 70}}) +
           "a: f32[2,r,d] bias: f32[c] " +
           (turned ? "t: f32[2,c,d] b = Transpose(t, perm=[0,2,1]) " : "b: f32[d,c] ") +
           "return Tanh(Mul(Add(MatMul(a, b), bias), 0.1))";
  }

  std::string DenseConv() { return Convolution(Among({3, 8, 20}), 1, 5); }
  std::string DepthwiseConv() {
    const int64_t channels = Among({8, 24, 40});
    return Convolution(channels, channels, 1);
  }
  std::string GroupedConv() { return Convolution(12, Among({3, 6}), 2); }

  std::string PointwiseConv() {
    const int64_t stride = Among({1, 1, 2});
    return Image(24, 36) +
           fmt::format("return Relu(Add(Conv(x, f32[1,1,24,40]{{...}}, strides=[{0},{0}]), f32[40]{{...}}))",
                       stride);
  }

  /// Over a length from data.
  std::string LineConv() {
    const int64_t dilation = Among({1, 3, 9});
    const int64_t groups = Among({1, 16});
    return fmt::format(R"(size t 0 700 from_data all: f32[1,700,16] t: i64[] Size(t, variable=t)
        x = Slice(all, starts=[0,0,0], sizes=[1,t,16], steps=[1,1,1])
        c = Conv(x, f32[5,{0},16]{{...}}, groups={1}, dilations=[{2}], pads_before=[{3}], pads_after=[{3}])
        return Conv(Tanh(c), f32[1,16,8]{{...}}), Pool(x, kind=sum, kernel=[3], pads_before=[2], pads_after=[2]))",
                       16 / groups, groups, dilation, Among({2, 4}) * dilation);
  }

  /// As SAME asks of a stride of 2.
  std::string OpenPads() {
    const int64_t groups = Among({1, 8});
    return Image(8, 40) + fmt::format(R"-(return Conv(x, f32[3,3,{},8]{{...}}, groups={}, strides=[2,2],
        pads_before=["h-2*(h/2)","w-2*(w/2)"], pads_after=[1,1]))-",
                                      8 / groups, groups);
  }

  std::string Winograd() {
    return Sizes({{"h", 0, Among({23, 30})}, {"w", 0, Among({26, 33})}}) + R"(x: f32[1,h,w,32]
        c = Conv(x, Mul(f32[3,3,32,32]{...}, 0.1), pads_before=[1,1], pads_after=[1,1])
        wider = Conv(x, Mul(f32[3,3,32,32]{...}, 0.1), pads_before=[4,4], pads_after=[3,3])
        return Tanh(Relu(Add(Add(c, f32[32]{...}), x))), Tanh(wider))";
  }

  std::string Stripes() {
    const int64_t stride = Among({1, 2});
    const std::string middle =
        dice_.OneIn(3) ? "Pool(e, kernel=[3,3]" : "Conv(e, f32[3,3,1,144]{...}, groups=144";
    return Sizes({{"h", 0, 130}, {"w", 1, 70}}) +
           fmt::format(R"(x: f32[1,h,w,2] e = Relu(Conv(x, f32[1,1,2,144]{{...}}))
        d = {0}, strides=[{1},{1}], pads_before=[1,1], pads_after=[1,1])
        return Conv(d, Mul(f32[1,1,144,3]{{...}}, 0.125)))",
                       middle, stride);
  }

  std::string Pools() {
    const std::string image = Image(Among({3, 20}), 45);
    const int64_t stride = Among({1, 2, 3});
    return image +
           fmt::format(
               R"(return Pool(x, kernel=[3,3], strides=[{0},{0}], pads_before=[1,1], pads_after=[1,1]),
        Pool(x, kind=sum, kernel=[2,5], strides=[2,{0}], pads_before=[0,2], pads_after=[1,2]), Reduce(x, kind=mean, axes=[1,2]))",
               stride);
  }

  std::string Reductions() {
    const int64_t least = Among({0, 1, 1});
    const bool wide = dice_.OneIn(2);
    return Sizes({{"r", least, wide ? 5 : 400}, {"c", 1, wide ? 7000 : 70}}) + R"(x: f32[2,r,c]
        return Reduce(x, kind=sum, axes=[1]), Reduce(x, kind=mean, axes=[2]), Reduce(x, kind=max, axes=[0,2]),
          Reduce(x, kind=sum, axes=[0,1,2]))";
  }

  std::string Norms() {
    return Sizes({{"r", 0, 60}, {"c", 1, Among({40, 500})}}) + R"(x: f32[2,r,c] scale: f32[c] y: f32[c,33]
        d = Sub(y, Reduce(y, kind=mean, axes=[0]))
        return Mul(Softmax(Mul(x, 4)), 50), LayerNorm(x, scale, Neg(scale), epsilon=0.01), LayerNorm(y, f32[33]{...}, f32[33]{...}),
          Div(d, Sqrt(Add(Reduce(Mul(d, d), kind=mean, axes=[0]), 0.25))))";
  }

  std::string Attention() { return Attending("Add(scores, mask)"); }
  std::string CausalAttention() {
    return Attending(R"(Where(LessOrEqual(Cast(Iota(count=p+q), to=f32),
        Reshape(Cast(Add(Iota(count=q), SizeValues(sizes=[p])), to=f32), shape=[q,1])), scores, -inf))");
  }

  std::string Lookups() {
    const int64_t width = Among({1, 24, 200});
    return Sizes({{"n", 1, 3}, {"r", 0, 150}}) +
           fmt::format(R"(ids: i64[n,r] x: f32[n,r,{0}] places = Iota(count=r)
        return Add(Gather(f32[2,{0}]{{...}}, ids), Gather(f32[150,{0}]{{...}}, places)),
          Gather(x, Sub(SizeValues(sizes=[r-1]), places), axis=1))",
                       width);
  }

  /// The two sides of the If, and each trip, cut the rows at a size from data of their own.
  std::string Control() {
    return Sizes({{"r", 1, Among({9, 120})}}) + R"-(size kept 0 120 from_data size left 0 3 from_data
        x: f32[r,20] c: bool[]
        y = If(c, x, then={
          a: f32[r,20]
          Size(Reshape(SizeValues(sizes=[r/2]), shape=[]), variable=kept)
          return Add(a, Reduce(Slice(a, starts=[0,0], sizes=["min(kept,r)",20], steps=[1,1]), kind=sum, axes=[0]))
        }, else={a: f32[r,20] return Softmax(a)})
        go, trips, z = While(bool[]{1}, i64[]{2}, y, body={
          more: bool[] i: i64[] b: f32[r,20]
          Size(i, variable=left)
          top = Reduce(Slice(b, starts=[0,0], sizes=["min(left,r)",20], steps=[1,1]), kind=sum, axes=[0])
          return Less(i64[]{0}, i), Sub(i, i64[]{1}), Tanh(Mul(MatMul(Add(b, top), f32[20,20]{...}), 0.2))
        })
        return z)-";
  }

  std::string Bytes() {
    const auto rounded = [](const std::string& x, const std::string& zero) {
      return fmt::format("Dequantize(Quantize({0}, 0.01, {1}), 0.01, {1})", x, zero);
    };
    const auto weights = [&](const std::string& shape) {
      return rounded("f32[" + shape + "]{...}", "i8[]{0}");
    };
    const std::string zero = dice_.OneIn(2) ? "u8[]{120}" : "i8[]{-3}";
    const int64_t stride = Among({1, 2});
    return Image(8, 30, 0) + fmt::format(R"(q = {0}
        return Conv(q, {1}, strides=[{4},{4}], pads_before=[1,2], pads_after=[2,1]), Relu(MatMul(q, {2})),
          Conv(q, {3}, groups=8, pads_before=[2,1], pads_after=[1,2]), Pool(q, kernel=[2,2], pads_after=[1,1]))",
                                         rounded("x", zero), weights("3,3,8,20"), weights("8,33"),
                                         weights("3,3,1,8"), stride);
  }

  /// Their weights are large enough to be kept small.
  std::string TwoProducts() {
    return Sizes({{"r", 0, Among({40, 150})}}) + R"(x: f32[r,64]
        return MatMul(Tanh(MatMul(x, Mul(f32[64,72]{...}, 0.125))), Mul(f32[72,64]{...}, 0.125)))";
  }

  bool OneIn(int64_t odds) { return dice_.OneIn(odds); }

 private:
  struct Range {
    const char* name;
    int64_t low;
    int64_t high;
  };

  int64_t Among(const Ints& choices) { return dice_.Among(choices); }

  static std::string Sizes(const std::vector<Range>& ranges) {
    std::string text;
    for (const Range& range : ranges)
      text += fmt::format("size {} {} {}\n", range.name, range.low, range.high);
    return text;
  }

  /// Now and then a side is fixed.
  std::string Image(int64_t channels, int64_t side, int64_t least = 1) {
    const int64_t fixed = dice_.Below(5);
    return Sizes({{"n", 1, 2},
                  {"h", fixed == 0 ? side - 3 : least, side - 3},
                  {"w", fixed == 1 ? side : least, side}}) +
           fmt::format("x: f32[n,h,w,{}]\n", channels);
  }

  std::string Convolution(int64_t channels, int64_t groups, int64_t outputs_each) {
    const std::string image = Image(channels, 38, Among({0, 1}));
    const int64_t kernel = Among({2, 3, 3, 5});
    const int64_t stride = Among({1, 1, 2, 3});
    const int64_t dilation = Among({1, 1, 2});
    const int64_t reach = (kernel - 1) * dilation;
    const int64_t before = dice_.Below(reach + 1);
    const int64_t after = reach - before + Among({0, 0, 1, 4});
    return image +
           fmt::format(
               R"(c = Conv(x, f32[{0},{0},{1},{2}]{{...}}, groups={3}, strides=[{4},{4}], dilations=[{5},{5}],
        pads_before=[{6},{7}], pads_after=[{7},{6}])
        return {8}(Add(c, f32[{2}]{{...}})))",
               kernel, channels / groups, groups * outputs_each, groups, stride, dilation, before, after,
               dice_.OneIn(2) ? "Relu" : "Silu");
  }

  /// q new tokens after p earlier ones, with the heads side by side in memory.
  std::string Attending(const std::string& masked) {
    const bool long_past = dice_.OneIn(2);
    const int64_t heads = Among({1, 2, 3});
    return Sizes({{"q", 1, long_past ? 30 : 130}, {"p", 0, long_past ? 800 : 20}}) +
           fmt::format(R"(
        x: f32[q,{0},8] past: f32[p,{0},8] all = Concat(past, x) mask = Reshape(Reduce(all, kind=max, axes=[1,2]), shape=[p+q])
        scores = Mul(MatMul(Transpose(x, perm=[1,0,2]), Transpose(all, perm=[1,2,0])), 1.5)
        mixed = MatMul(Softmax({1}), Transpose(Tanh(all), perm=[1,0,2]))
        return Reshape(Transpose(mixed, perm=[1,0,2]), shape=[q,{2}]))",
                       heads, masked, 8 * heads);
  }

  Dice dice_;
};

}  // namespace

RangedCase MakeRangedLayers(uint64_t seed) {
  using W = LayerWriter;
  constexpr std::array<std::string (W::*)(), kLayerKinds> kKinds = {
      &W::Elementwise,   &W::Rows,       &W::Product,   &W::DenseConv, &W::DepthwiseConv,   &W::GroupedConv,
      &W::PointwiseConv, &W::LineConv,   &W::OpenPads,  &W::Winograd,  &W::Stripes,         &W::Pools,
      &W::Reductions,    &W::Norms,      &W::Attention, &W::Lookups,   &W::CausalAttention, &W::Control,
      &W::Bytes,         &W::TwoProducts};
  const auto kind = kKinds[seed % kLayerKinds];
  LayerWriter writer(seed);
  RangedCase test{GraphFrom((writer.*kind)())};
  if (kind == &W::TwoProducts) {
    // Both conversions round the same weights alike.
    const bool bytes = seed / kLayerKinds % 2 == 0;
    test.precision.quantization = bytes ? Quantization::kWeights8 : Quantization::kWeights4;
    test.to_reference = bytes ? 0.02 : 0.25;
  } else if (kind != &W::Winograd && kind != &W::Reductions && kind != &W::Bytes && writer.OneIn(3)) {
    test.precision.mode = writer.OneIn(2) ? PrecisionMode::kAll : PrecisionMode::kMixed;
    test.to_reference = test.to_fixed = 0.02;
  }
  return test;
}

}  // namespace omlite::test
