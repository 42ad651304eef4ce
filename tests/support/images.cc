#include "omlite/tests/support/images.h"

#include "omlite/backend/isa/encoder.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

constexpr uint16_t kBlockRegister = 1;
constexpr uint16_t kRowRegister = 2;
constexpr uint16_t kIndexRegister = 3;

om::CpuTensor AddPort(om::Plan& plan, om::Region region, std::string name, TensorType type) {
  std::vector<om::Port>& ports = region == om::Region::kInput ? plan.inputs : plan.outputs;
  ports.push_back({std::move(name), type, AddTemporary(plan, type).buffer.offset});
  const om::Buffer buffer{region, static_cast<uint32_t>(ports.size() - 1), 0, type.bytes()};
  return {std::move(type), buffer};
}

isa::TileOperand GlobalRows(uint8_t slot, uint16_t offset_register, int64_t rows, int64_t cols,
                            DataType dtype = DataType::kF32) {
  return {isa::Space::kGlobal,
          dtype,
          isa::TileLayout::kStrided,
          slot,
          {0, offset_register},
          {rows},
          {cols},
          {cols},
          {1}};
}

/// A task whose program finds its block's row of `dst`, and then does `work`.
om::Task PerRow(om::Image& image, const std::vector<om::CpuTensor>& slots, int64_t local_bytes,
                std::vector<isa::Statement> work) {
  const Shape& shape = slots[0].type.shape;
  work.insert(work.begin(), {{isa::Opcode::kBlockIndex, kBlockRegister},
                             {isa::Opcode::kMul, kRowRegister, {}, {{0, kBlockRegister}, {shape[1] * 4}}}});
  isa::LocalSizes local_sizes{};
  local_sizes[Index(isa::Space::kUb)] = local_bytes;
  om::CoreTask task{image.programs.Add(isa::Encode(local_sizes, work)), shape[0]};
  for (const om::CpuTensor& slot : slots) task.slots.push_back(slot.buffer);
  return {task, "Rows", {"first node", "second node"}, slots[0].type.count()};
}

}  // namespace

om::CpuTensor AddTemporary(om::Plan& plan, TensorType type) {
  const om::Buffer buffer{om::Region::kArena, 0, plan.arena_bytes, type.bytes()};
  plan.allocations.push_back({"tensor", buffer.offset, buffer.bytes});
  plan.arena_bytes += RoundUp(buffer.bytes, kAlignment);
  plan.arena_lower_bound_bytes += buffer.bytes;
  return {std::move(type), buffer};
}

om::CpuTensor AddInput(om::Plan& plan, std::string name, TensorType type) {
  return AddPort(plan, om::Region::kInput, std::move(name), std::move(type));
}

om::CpuTensor AddOutput(om::Plan& plan, std::string name, TensorType type) {
  return AddPort(plan, om::Region::kOutput, std::move(name), std::move(type));
}

om::CpuTensor AddWeights(om::Image& image, const Tensor& tensor) {
  return {tensor.type(), image.weights.Add(tensor)};
}

om::Task CoreRows(om::Image& image, isa::Opcode opcode, const om::CpuTensor& dst, const om::CpuTensor& a,
                  const om::CpuTensor& b) {
  const int64_t cols = dst.type.shape[1];
  const auto row = [&](uint8_t slot) { return GlobalRows(slot, kRowRegister, 1, cols); };
  isa::TileOperand local = GlobalRows(0, 0, 1, cols);
  local.space = isa::Space::kUb;
  return PerRow(image, {dst, a, b}, cols * 4,
                {{opcode, 0, {local, row(1), row(2)}}, {isa::Opcode::kTStore, 0, {row(0), local}}});
}

om::Task CoreGather(om::Image& image, const om::CpuTensor& dst, const om::CpuTensor& table,
                    const om::CpuTensor& indices) {
  const int64_t cols = dst.type.shape[1];
  return PerRow(image, {dst, table, indices}, 0,
                {{isa::Opcode::kMul, kIndexRegister, {}, {{0, kBlockRegister}, {8}}},
                 {isa::Opcode::kMGather,
                  0,
                  {GlobalRows(0, kRowRegister, 1, cols), GlobalRows(1, 0, table.type.shape[0], cols),
                   GlobalRows(2, kIndexRegister, 1, 1, DataType::kI64)}}});
}

om::Task CpuMap(aicpu::Function function, const om::CpuTensor& dst,
                const std::vector<om::CpuTensor>& inputs) {
  ops::Types types;
  for (const om::CpuTensor& input : inputs) types.push_back(input.type);
  const ops::CpuCall call = ops::Elementwise{function}.OnCpu(types);
  return {om::CpuTask{call.kernel, inputs, {dst}, call.ints.fixed(), call.floats},
          Name(function),
          {"map"},
          0,
          "by hand"};
}

om::Task CpuCopy(const om::CpuTensor& dst, const om::CpuTensor& source) {
  const int64_t step = source.type.count() == 1 ? 0 : 1;
  return {om::CpuTask{aicpu::KernelId::kCopy, {source}, {dst}, {dst.type.count(), 0, step, 0, 1}}, "Copy"};
}

om::Image DoublingImage(const Ints& rows) {
  om::Image image{HostProfile()};
  for (const int64_t count : rows) {
    om::Plan& plan = image.plans.emplace_back();
    const om::CpuTensor x = AddInput(plan, "x", {DataType::kF32, {count, 4}});
    plan.tasks.push_back(CoreRows(image, isa::Opcode::kTAdd, AddOutput(plan, "y", x.type), x, x));
  }
  return image;
}

om::Image EverythingImage() {
  using aicpu::Function;
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor x = AddInput(plan, "x", {DataType::kF32, {2, 4}});
  const om::CpuTensor square = AddInput(plan, "square", {DataType::kBool, {}});
  const om::CpuTensor limit = AddInput(plan, "limit", {DataType::kI64, {1}});
  const om::CpuTensor y = AddOutput(plan, "y", x.type);
  const om::CpuTensor sums = AddOutput(plan, "sums", x.type);
  const om::CpuTensor counted = AddOutput(plan, "counted", {DataType::kI64, {8}});
  const om::CpuTensor count = AddTemporary(plan, limit.type);
  const om::CpuTensor more = AddTemporary(plan, {DataType::kBool, {1}});
  plan.outputs.back().shape_offset = count.buffer.offset;
  const om::CpuTensor sum{x.type, {om::Region::kState, 0, 0, x.type.bytes()}};
  image.states.push_back({"sum", x.type, 0, image.weights.Add(F32({2, 4}, Numbers(8, 10))).offset});

  const om::Task test = CpuMap(Function::kLess, more, {count, limit});
  const om::Task step = CpuMap(Function::kAdd, count, {count, AddWeights(image, I64({1}, {1}))});
  plan.tasks = {{om::BranchTask{square.buffer,
                                {CoreRows(image, isa::Opcode::kTMul, y, x, x)},
                                {CoreRows(image, isa::Opcode::kTAdd, y, x, x)}},
                 "If"},
                CoreRows(image, isa::Opcode::kTAdd, sums, sum, y),
                CpuCopy(sum, sums),
                CpuCopy(count, AddWeights(image, I64({1}, {0}))),
                test,
                {om::LoopTask{more.buffer, {step, test}}, "While"},
                CpuCopy(counted, count)};
  return image;
}

std::vector<std::byte> BytesOf(const om::Image& image) { return Must(om::Serialize(image)); }

Result<Model> Load(const om::Image& image) { return Model::FromCopy(BytesOf(image)); }

}  // namespace omlite::test
