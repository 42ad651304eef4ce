// A plug-in that adds the ONNX operator com.example.ScaledDifference: y = scale * (a - b)^2.
//
//   atc-lite model.onnx --op_plugin=libop_plugin.so --soc_version=a2a3

#include <omlite/compiler/plugin.h>
#include <omlite/ops/builder/ascend.h>
#include <omlite/ops/builder/vector_stage.h>

#include <algorithm>

namespace {

using namespace omlite;
using namespace omlite::ops;
using namespace omlite::ops::ascend;

struct ScaledDifference {
  static constexpr std::string_view kName = "ScaledDifference";
  float scale = 1;

  // Two nodes are the same operator only if all these agree.
  void Fields(FieldVisitor& visit) { visit("scale", scale); }

  static Result<Types> Infer(const Types& inputs) {
    if (inputs.size() != 2 || inputs[0] != inputs[1] || inputs[0].dtype != DataType::kF32) {
      return Status(Code::kInvalidModel, "it takes two f32 tensors of one shape");
    }
    return Types{inputs[0]};
  }

  // For constant folding, and as the reference.
  Result<Tensors> Evaluate(const Tensors& inputs) const {
    Tensor y(inputs[0].type());
    std::ranges::transform(inputs[0].values<float>(), inputs[1].values<float>(),
                           y.mutable_values<float>().begin(),
                           [&](float a, float b) { return (a - b) * (a - b) * scale; });
    return Tensors{y};
  }

  static Status RunsOnCore(const Signature& /*use*/) { return Ok(); }

  void Emit(KernelBuilder& k) const {
    const int64_t total = Product(k.output().shape());
    const auto flat = [&](const GlobalTensor& tensor) {
      return tensor.With(Layout::Dense({1, total})).Matrix();
    };

    // Tiling: three queues of two buffers share UB, and each core takes a run of tiles.
    const int64_t fits = std::min<int64_t>(k.capacity(isa::Space::kUb) / 6 / 4, 4096);
    const int64_t length = EvenPart(total, fits, 8);
    const int64_t tiles = CeilDiv(total, length);
    const int64_t each = CeilDiv(tiles, k.profile().cores);
    const Range own = PartOf(tiles, each, k.BlockIndex(CeilDiv(tiles, each)));

    TQue in_a(k, TPosition::kVecIn);
    TQue in_b(k, TPosition::kVecIn);
    TQue out(k, TPosition::kVecOut);
    k.For(own.count, [&](const Scalar& step) {
      const Range part = PartOf(total, length, own.first + step);
      // Copy in.
      for (const auto& [queue, input] : {std::pair(&in_a, 0), std::pair(&in_b, 1)}) {
        const LocalTensor tile = queue->AllocTensor(DataType::kF32, 1, part.count);
        DataCopy(k, tile, flat(k.input(input)).Cols(part));
        queue->EnQue(tile);
      }

      // Compute.
      const LocalTensor a = in_a.DeQue();
      const LocalTensor b = in_b.DeQue();
      const LocalTensor y = out.AllocTensor(DataType::kF32, 1, part.count);
      Compute(k, isa::Opcode::kTSub, y, {a, b});
      in_a.FreeTensor(a);
      in_b.FreeTensor(b);
      Compute(k, isa::Opcode::kTMul, y, {y, y});
      Compute(k, isa::Opcode::kTMul, y, {y, Tile::Value(scale)});
      out.EnQue(y);

      // Copy out.
      DataCopy(k, flat(k.output()).Cols(part), out.DeQue());
      out.FreeTensor(y);
    });
  }
};

Result<Op> MakeScaledDifference(std::span<const OnnxAttribute> attributes, const Types& /*inputs*/) {
  ScaledDifference op;
  for (const OnnxAttribute& attribute : attributes) {
    if (attribute.name != "scale" || !std::holds_alternative<float>(attribute.value)) {
      return Status(Code::kInvalidModel, "its only attribute is the float 'scale'");
    }
    op.scale = std::get<float>(attribute.value);
  }
  return Op(op);
}

}  // namespace

OMLITE_PLUGIN({"com.example", "ScaledDifference", MakeScaledDifference})
