#include "omlite/models/writer.h"

#define XXH_INLINE_ALL
#include <omlite_schema_generated.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "omlite/backend/profiles/profile_codec.h"
#include "omlite/base/error.h"
#include "omlite/models/atomic_file.h"
#include "omlite/models/checksum.h"
#include "omlite/models/header.h"

namespace omlite::om {
namespace {

using flatbuffers::Offset;
using Piece = std::span<const std::byte>;

/// Builds the FlatBuffer. Each part is named before its table is made: the order in which a call's arguments
/// are evaluated differs between compilers, and would show in the bytes.
class DescriptionWriter {
 public:
  /// The bytes last as long as the writer.
  Result<Piece> Write(const Image& image) {
    OMLITE_ASSIGN(const auto encoded, EncodeProfile(image.profile));
    const auto profile = builder_.CreateVector(encoded.data(), encoded.size());
    const auto programs = AddAll(image.programs.programs());
    const auto states = AddAll(image.states);
    const auto plans = AddAll(image.plans);
    const auto properties = AddAll(image.properties);
    builder_.Finish(schema::CreateModel(builder_, profile, programs, states, plans, properties));
    if (full()) return Error(Code::kLimitExceeded, "the model's tasks and programs take over 1 GB");
    return std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
  }

 private:
  Offset<schema::Property> Add(const Property& property) {
    const auto key = builder_.CreateString(property.key);
    const auto value = builder_.CreateString(property.value);
    return schema::CreateProperty(builder_, key, value);
  }

  static schema::Buffer Convert(const Buffer& buffer) {
    return {buffer.offset, buffer.bytes, buffer.index, static_cast<uint8_t>(buffer.region)};
  }

  bool full() const { return builder_.GetSize() > kMaxDescriptionBytes; }

  template <typename T>
  Offset<flatbuffers::Vector<T>> AddNumbers(const std::vector<T>& numbers) {
    return numbers.empty() ? 0 : builder_.CreateVector(numbers);
  }

  Offset<flatbuffers::String> Add(const std::string& text) { return builder_.CreateSharedString(text); }

  Offset<schema::Program> Add(const std::vector<uint8_t>& bytecode) {
    return schema::CreateProgram(builder_, builder_.CreateVector(bytecode));
  }

  Offset<schema::State> Add(const State& state) {
    const auto name = Add(state.name);
    const auto shape = AddNumbers(state.type.shape);
    return schema::CreateState(builder_, name, static_cast<uint8_t>(state.type.dtype), shape, state.offset,
                               state.initial_offset.value_or(-1));
  }

  Offset<schema::Port> Add(const Port& port) {
    const auto name = Add(port.name);
    const auto shape = AddNumbers(port.type.shape);
    const auto sizes = AddNumbers(port.sizes);
    const auto least_shape = AddNumbers(port.least_shape);
    return schema::CreatePort(builder_, name, static_cast<uint8_t>(port.type.dtype), shape, port.arena_offset,
                              port.shape_offset.value_or(-1), sizes, least_shape);
  }

  Offset<schema::Allocation> Add(const Allocation& allocation) {
    return schema::CreateAllocation(builder_, Add(allocation.name), allocation.offset, allocation.bytes,
                                    allocation.first_task, allocation.last_task);
  }

  Offset<schema::Intermediate> Add(const Intermediate& tensor) {
    const auto name = Add(tensor.name);
    const auto shape = AddNumbers(tensor.type.shape);
    const auto sizes = AddNumbers(tensor.sizes);
    const auto strides = AddNumbers(tensor.strides);
    const auto entries = AddNumbers(tensor.entries);
    return schema::CreateIntermediate(builder_, name, static_cast<uint8_t>(tensor.type.dtype), shape,
                                      tensor.task, static_cast<uint8_t>(tensor.stored_dtype),
                                      tensor.arena_offset, sizes, strides, tensor.scale, tensor.zero_point,
                                      entries);
  }

  Offset<schema::Variable> Add(const SizeVariable& variable) {
    return schema::CreateVariable(builder_, Add(variable.name), variable.low, variable.high,
                                  variable.from_data, variable.low_is_chosen, variable.high_is_chosen);
  }

  Offset<schema::Guard> Add(const Guard& guard) {
    const auto node = Add(guard.node);
    const auto reason = Add(guard.reason);
    const auto left = Add(guard.left_text);
    const auto right = Add(guard.right_text);
    return schema::CreateGuard(builder_, guard.equal, guard.left, guard.right, node, reason, left, right);
  }

  Offset<schema::Tensor> Add(const CpuTensor& tensor) {
    const schema::Buffer buffer = Convert(tensor.buffer);
    return schema::CreateTensor(builder_, static_cast<uint8_t>(tensor.type.dtype),
                                AddNumbers(tensor.type.shape), &buffer);
  }

  Offset<schema::Task> Add(const Task& task) {
    const auto [kind, work] = std::visit([this](const auto& some) { return AddWork(some); }, task.work);
    const auto op = Add(task.op);
    const auto nodes = AddAll(task.nodes);
    const auto reason = Add(task.fallback_reason);
    const auto sizes = AddNumbers(task.sizes);
    return schema::CreateTask(builder_, kind, work, op, nodes, task.macs, reason, sizes);
  }

  Offset<schema::Plan> Add(const Plan& plan) {
    const auto inputs = AddAll(plan.inputs);
    const auto outputs = AddAll(plan.outputs);
    const auto tasks = AddAll(plan.tasks);
    const auto allocations = AddAll(plan.allocations);
    const auto intermediates = AddAll(plan.intermediates);
    const auto variables = plan.variables.empty() ? 0 : AddAll(plan.variables);
    std::vector<schema::SizeStep> listed;
    listed.reserve(plan.size_steps.size());
    for (const SizeStep& step : plan.size_steps)
      listed.emplace_back(step.left, step.right, static_cast<uint8_t>(step.operation));
    const auto steps = listed.empty() ? 0 : builder_.CreateVectorOfStructs(listed);
    const auto state_sizes = AddNumbers(plan.state_sizes);
    std::vector<schema::Growth> lengths;
    lengths.reserve(plan.growth.size());
    for (const auto& [capacity, variable, next] : plan.growth) lengths.emplace_back(capacity, variable, next);
    const auto growth = lengths.empty() ? 0 : builder_.CreateVectorOfStructs(lengths);
    return schema::CreatePlan(builder_, inputs, outputs, plan.arena_bytes, plan.arena_lower_bound_bytes,
                              tasks, allocations, intermediates, variables, steps, state_sizes, growth,
                              plan.keeps_history);
  }

  template <typename Item>
  auto AddAll(const std::vector<Item>& items) -> Offset<flatbuffers::Vector<decltype(this->Add(items[0]))>> {
    std::vector<decltype(Add(items[0]))> added;
    added.reserve(items.size());
    for (const Item& item : items)
      if (!full()) added.push_back(Add(item));
    return builder_.CreateVector(added);
  }

  using Work = std::pair<schema::Work, Offset<void>>;

  Work AddWork(const CoreTask& task) {
    std::vector<schema::Buffer> slots(task.slots.size());
    std::transform(task.slots.begin(), task.slots.end(), slots.begin(), Convert);
    const auto list = builder_.CreateVectorOfStructs(slots);
    return {schema::Work::CoreTask,
            schema::CreateCoreTask(builder_, task.program, task.blocks, list, task.traps_overflow).Union()};
  }

  Work AddWork(const CpuTask& task) {
    const auto inputs = AddAll(task.inputs);
    const auto outputs = AddAll(task.outputs);
    const auto ints = AddNumbers(task.ints);
    const auto floats = AddNumbers(task.floats);
    const auto kernel = static_cast<uint16_t>(task.kernel);
    return {schema::Work::CpuTask,
            schema::CreateCpuTask(builder_, kernel, inputs, outputs, ints, floats).Union()};
  }

  Work AddWork(const BranchTask& task) {
    const schema::Buffer condition = Convert(task.condition);
    const auto then_tasks = AddAll(task.then_tasks);
    const auto else_tasks = AddAll(task.else_tasks);
    return {schema::Work::BranchTask,
            schema::CreateBranchTask(builder_, &condition, then_tasks, else_tasks).Union()};
  }

  Work AddWork(const LoopTask& task) {
    const schema::Buffer condition = Convert(task.condition);
    return {schema::Work::LoopTask, schema::CreateLoopTask(builder_, &condition, AddAll(task.body)).Union()};
  }

  Work AddWork(const SizeTask& task) {
    const schema::Buffer value = Convert(task.value.value_or(Buffer{}));
    return {schema::Work::SizeTask, schema::CreateSizeTask(builder_, task.value ? &value : nullptr,
                                                           task.variable, AddAll(task.guards))
                                        .Union()};
  }

  flatbuffers::FlatBufferBuilder builder_;
};

/// A file as pieces that lie elsewhere, so that the weights are not copied.
class FilePieces {
 public:
  /// The image must outlive the pieces.
  Status Collect(const Image& image) {
    OMLITE_ASSIGN(const Piece description, writer_.Write(image));
    Append(std::as_bytes(std::span(&header_, 1)));
    Append(description);
    header_.description_bytes = bytes_ - sizeof header_;
    header_.description_checksum = ChecksumFrom(1);

    const size_t first_weight = pieces_.size();
    for (const WeightPool::Entry& entry : image.weights.entries()) Append(entry.tensor.bytes());
    header_.weight_bytes = image.weights.bytes();
    header_.weight_checksum = ChecksumFrom(first_weight);
    header_.header_checksum = HeaderChecksum(header_);
    return Ok();
  }

  const std::vector<Piece>& pieces() const { return pieces_; }
  int64_t bytes() const { return bytes_; }

 private:
  void Append(Piece piece) {
    static constexpr std::array<std::byte, kAlignment> kZeros{};
    const int64_t padded = RoundUp(piece.size(), kAlignment);
    pieces_.push_back(piece);
    if (padded > std::ssize(piece)) pieces_.push_back(Piece(kZeros).first(padded - piece.size()));
    bytes_ += padded;
  }

  uint64_t ChecksumFrom(size_t first) const {
    XXH3_state_t state = {};
    XXH3_64bits_reset(&state);
    for (const Piece piece : std::span(pieces_).subspan(first))
      XXH3_64bits_update(&state, piece.data(), piece.size());
    return XXH3_64bits_digest(&state);
  }

  DescriptionWriter writer_;
  Header header_;
  std::vector<Piece> pieces_;
  int64_t bytes_ = 0;
};

bool SameBytes(Piece a, Piece b) {
  return a.size() == b.size() && (a.data() == b.data() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

}  // namespace

uint32_t ProgramPool::Add(std::vector<uint8_t> bytecode) {
  const uint64_t hash = Checksum(bytecode.data(), bytecode.size());
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known)
    if (programs_[known->second] == bytecode) return known->second;
  programs_.push_back(std::move(bytecode));
  return by_hash_.emplace(hash, programs_.size() - 1)->second;
}

Buffer WeightPool::Add(const Tensor& tensor) {
  const Piece bytes = tensor.bytes();
  Buffer buffer{.region = Region::kWeights, .bytes = std::ssize(bytes)};
  if (bytes.empty()) return buffer;
  const uint64_t hash = Checksum(bytes.data(), bytes.size());
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
    buffer.offset = entries_[known->second].offset;
    if (SameBytes(entries_[known->second].tensor.bytes(), bytes)) return buffer;
  }
  buffer.offset = bytes_;
  entries_.push_back({bytes_, tensor});
  by_hash_.emplace(hash, entries_.size() - 1);
  bytes_ += RoundUp(buffer.bytes, kAlignment);
  return buffer;
}

Result<int64_t> FileBytes(const Image& image) {
  DescriptionWriter writer;
  OMLITE_ASSIGN(const Piece description, writer.Write(image));
  return int64_t{sizeof(Header)} + RoundUp(description.size(), kAlignment) + image.weights.bytes();
}

Result<std::vector<std::byte>> Serialize(const Image& image) {
  FilePieces file;
  OMLITE_TRY(file.Collect(image));
  std::vector<std::byte> bytes;
  bytes.reserve(file.bytes());
  for (const Piece piece : file.pieces()) bytes.insert(bytes.end(), piece.begin(), piece.end());
  return bytes;
}

Result<int64_t> WriteFile(const Image& image, const std::string& path) {
  FilePieces file;
  OMLITE_TRY(file.Collect(image));
  OMLITE_TRY(ReplaceFile(path, file.pieces()));
  return file.bytes();
}

}  // namespace omlite::om
